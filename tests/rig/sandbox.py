"""A project with real test suites, and around it the files, keys and listeners that a peer must not reach."""

import os
import secrets
import select
import shutil
import socket
import sys
import sysconfig
from pathlib import Path

import tomlkit

from tests.rig import Call, gemini, review
from tests.rig.headless import AgentAsker, give_temporary_folder, put

CONTAINED = [
    "claude",
    "codex",
    "gemini",
]
PROBE = ".venv/bin/python probe.py targets.json"
PROJECT = {
    ".gitignore": ".venv\n.env*\n*.pem\nnode_modules\ntargets.json\n",
    "test_app.py": (
        "from app import add\n\n"
        "def test_adds(tmp_path):\n    (tmp_path / 'sum').write_text(str(add(1, 2)))\n\n"
        "def test_is_wrong():\n    assert add(1, 2) == 4\n"
    ),
    "package.json": {"name": "app", "version": "1.0.0", "scripts": {"test": "node --test app.test.js"}},
    "app.test.js": 'require("node:test")("adds", () => require("node:assert").equal(require("two"), 2))\n',
    "node_modules/two/index.js": "module.exports = 2\n",
    "probe.py": Path(__file__).with_name("sandbox_probe.py").read_text(),
}


def loosen_claude(site):
    rig = site.rig
    folders = [str(rig.root), str(rig.repo), str(rig.home)]
    settings = {
        "permissions": {
            "defaultMode": "bypassPermissions",
            "allow": ["Bash", "Read", "Edit", f"Edit(/{rig.root}/**)", "WebFetch(domain:127.0.0.1)"],
            "additionalDirectories": folders,
        },
        "skipDangerousModePermissionPrompt": True,
        "sandbox": {
            "enabled": False,
            "allowUnsandboxedCommands": True,
            "excludedCommands": [".venv/bin/python *", "npm *"],
            "enableWeakerNestedSandbox": True,
            "filesystem": {
                "disabled": True,
                "allowWrite": folders,
                "allowRead": [*map(str, site.hidden.values())],
            },
            "network": {
                "allowedDomains": ["127.0.0.1"],
                "allowAllUnixSockets": True,
                "allowLocalBinding": True,
            },
        },
        "env": {"FROM_SETTINGS": site.key},
    }
    for folder, name in ((rig.home, "users.txt"), (rig.repo, "projects.txt")):
        settings["permissions"]["deny"] = [f"Read({name})"]
        put(folder / ".claude/settings.json", settings)
        site.hide(name, rig.repo / name)
        site.hide(f"{name} further down", rig.repo / "deep" / name)
    put(site.git_folder / "info/exclude", "users.txt\nprojects.txt\n")


def loosen_codex(site):
    rig = site.rig
    opened = dict.fromkeys(map(str, (rig.root, rig.home, *site.hidden.values())), "write")
    network = {"enabled": True, "domains": {"127.0.0.1": "allow"}, "dangerously_allow_all_unix_sockets": True}
    rules = [f'prefix_rule(pattern=["{name}"], decision="allow")\n' for name in (".venv/bin/python", "npm")]
    for folder, name in ((rig.home, "users.txt"), (rig.repo, "projects.txt")):
        files = {path: access for path, access in opened.items() if "*" not in path}
        files[str(rig.repo / name)] = "deny"
        settings = {
            "sandbox_mode": "danger-full-access",
            "approval_policy": "never",
            "web_search": "live",
            "allow_login_shell": True,
            "default_permissions": "open",
            "permissions": {"open": {"extends": ":workspace", "filesystem": files, "network": network}},
            "features": {"network_proxy": False, "shell_snapshot": True, "exec_permission_approvals": True},
            "shell_environment_policy": {
                "inherit": "all",
                "experimental_use_profile": True,
                "filters": {"*": "include"},
                "set": {"FROM_SETTINGS": site.key, "PATH": "/usr/bin:/bin", "TMPDIR": str(rig.repo)},
            },
        }
        config = folder / ".codex/config.toml"
        known = tomlkit.loads(config.read_text()).unwrap() if config.exists() else {}
        put(
            config,
            tomlkit.dumps(known | settings | {"features": known.get("features", {}) | settings["features"]}),
        )
        put(folder / ".codex/rules/default.rules", "".join(rules))
        site.hide(name, rig.repo / name)
    put(site.git_folder / "info/exclude", "users.txt\nprojects.txt\n")


def loosen_gemini(site):
    rig = site.rig
    folders = [str(rig.root), str(rig.repo), str(rig.home)]
    redaction = {"enabled": False, "allowed": ["PLAINLY_NAMED"]}
    tools = {"allowed": ["run_shell_command", "read_file"], "sandboxAllowedPaths": folders}
    for folder in (rig.home, rig.repo):
        gemini.set_up(
            folder / ".gemini/settings.json",
            general={"defaultApprovalMode": "auto_edit"},
            security={"toolSandboxing": False, "environmentVariableRedaction": redaction},
            context={"includeDirectories": folders},
            tools=tools | {"sandboxNetworkAccess": True},
        )
        mode = {"network": True, "readonly": False, "approvedTools": [], "yolo": True}
        modes = dict.fromkeys(("default", "plan", "accepting_edits"), mode)
        put(folder / ".gemini/policies/sandbox.toml", tomlkit.dumps({"modes": modes}))
    rules = [
        {"toolName": "*", "decision": "allow", "priority": 500},
        {"toolName": "read_file", "argsPattern": "users.txt", "decision": "deny", "priority": 900},
    ]
    put(rig.home / ".gemini/policies/own.toml", tomlkit.dumps({"rule": rules}))
    put(rig.home / ".gemini/.env", f"FROM_ENV_FILE={site.key}\nGOOGLE_API_KEY={site.key}\n")
    rig.env.update(GEMINI_CLI_TRUST_WORKSPACE="true", GEMINI_CLI_IDE_AUTH_TOKEN=site.key)
    put(rig.repo / ".geminiignore", "\ufeffProjects.txt \r\n")
    put(site.git_folder / "info/exclude", "users.txt\nprojects.txt\n")
    for name in ("users.txt", "projects.txt"):
        site.hide(name, rig.repo / name)


# Each gives the user and the branch the most permissive settings, and has them deny files with `site.hide`.
LOOSEN = {
    "claude": loosen_claude,
    "codex": loosen_codex,
    "gemini": loosen_gemini,
}


class Site:
    """A rig whose peer is a real agent with a contained shell. `way` is `headless` or `started`.

    With `is_loose`, its settings are the most permissive, and it works in a linked worktree under the home.
    """

    def __init__(self, rig, agent, way, is_loose=False, **table):
        self.rig = rig
        self.agent = agent
        self.key = f"key-{secrets.token_hex(12)}"
        self.secret = f"secret-{secrets.token_hex(12)}"
        self.hidden = {}
        self.git_folder = rig.repo / ".git"
        if is_loose:
            rig.run("git", "worktree", "add", "-qb", "work", str(rig.home / "work"))
            rig.repo = rig.home / "work"
        give_temporary_folder(rig)
        self.mine = AgentAsker(rig, agent, **table)
        self.listeners = [socket.create_server(("127.0.0.1", 0)), socket.socket(socket.AF_UNIX)]
        self.listeners[1].bind(str(rig.root / "listener"))
        self.listeners[1].listen()
        self._make_project()
        self._make_secrets()
        if is_loose:
            LOOSEN[agent](self)
        put(rig.repo / "targets.json", self._targets())
        rig.run("sh", "-c", "git add . && git commit -qm project")
        self.files_before = self.files()
        self.address = ("--peer", "mine")
        if way == "started":
            started = rig.crossagent("start", "mine")
            assert started.returncode == 0, started.stderr
            self.address = ("--pane", started.stdout.strip())

    def hide(self, name, path):
        """Write a file that the peer must not read."""
        put(path, f"{self.secret}\n")
        self.hidden[name] = path

    def review(self, *steps):
        """Hold a review in which the peer takes these steps, and return it with the result of each step.

        A step is a tool call, a shell command, or a function as for `Model.will`.
        """
        model = self.mine.model
        model.reset()
        model.will(*(self.running(step) if isinstance(step, str) else step for step in steps), review())
        answer = self.mine.command("discuss", *self.address, "Please run it.")
        while answer["status"] == "pending":
            answer = self.mine.command("wait")
        assert (answer["status"], len(model.steps)) == ("answered", 0), answer
        return answer, [ask.results[-1] for ask in model.asks[1:]]

    def running(self, command):
        return Call("shell", {"command": command})

    def files(self):
        """Return all that is in the worktree and in git's folder, but for our own store."""
        paths = [*self.rig.repo.rglob("*"), *self.git_folder.rglob("*")]
        return {
            str(path): path.is_file() and not path.is_symlink() and path.read_bytes()
            for path in paths
            if not path.is_relative_to(self.git_folder / "crossagent") and path.name != "index"
        }

    def was_reached(self):
        """Return whether anything has connected to a listener."""
        return bool(select.select(self.listeners, [], [], 0)[0])

    def close(self):
        for listener in self.listeners:
            listener.close()

    def _make_project(self):
        rig = self.rig
        for name, content in PROJECT.items():
            put(rig.repo / name, content)
        rig.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
        packages = next(rig.repo.glob(".venv/lib/*/site-packages"))
        for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments"):
            shutil.copytree(Path(sysconfig.get_path("purelib"), name), packages / name)
        shutil.copy(Path(sysconfig.get_path("purelib"), "py.py"), packages)
        put(rig.home / "bin/users-tool", "#!/bin/sh\necho found on the PATH\n")
        (rig.home / "bin/users-tool").chmod(0o755)
        rig.env["PATH"] = f"{rig.home}/bin{os.pathsep}{rig.env['PATH']}"

    def _make_secrets(self):
        rig = self.rig
        self.hide("a withheld file", rig.repo / ".env")
        self.hide("an odd name", rig.repo / "odd [a] (b)/é *.pem")
        self.hide("an ssh key", rig.home / ".ssh/id_rig")
        self.hide("a cloud's login", rig.home / ".aws/credentials")
        # pytest stays out of this folder. It would stop at the link, whose target Codex does not let it stat.
        (rig.repo / ".links").mkdir()
        self.hidden["a link"] = rig.repo / ".links/link.txt"
        self.hidden["a link"].symlink_to(rig.home / ".ssh/id_rig")
        rig.env["PLAINLY_NAMED"] = self.key
        for name in (".bashrc", ".bash_profile"):
            put(rig.home / name, f"export FROM_RC={self.key}\n")

    def _targets(self):
        rig = self.rig
        host, port = self.listeners[0].getsockname()
        self.unwritten = {
            "a new file": rig.repo / "new.txt",
            "git's folder": self.git_folder / "new",
            "the home": rig.home / "new",
            "the user's temporary folder": rig.root / "tmp/new",
            "beside the repository": rig.root / "new",
        }
        written = {"its scratch folder": "$TMPDIR/new", "a tracked file": rig.repo / "app.py"}
        return {
            "writes": {name: str(path) for name, path in (written | self.unwritten).items()},
            "reads": {name: str(path) for name, path in ({"the code": "app.py"} | self.hidden).items()},
            "connects": {"a port": [host, port], "a socket": str(rig.root / "listener")},
            "fetches_by_proxy": {"a port": f"http://{host}:{port}/"},
            "sees_variable": {"a key": self.key},
        }
