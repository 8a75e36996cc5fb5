"""What is Codex's own about its contained shell. `every_agent/test_sandbox.py` tries the shared limits."""

import re

import pytest

from crossagent.agents.codex import settings
from crossagent.agents.known import AGENTS
from tests.rig import Call
from tests.rig.codex import add_settings
from tests.rig.headless import put
from tests.rig.sandbox import PROBE, Site

CODE_MODE = "gpt-6.3-astra"
WORKS_INSIDE = """
import asyncio, http.server, multiprocessing, subprocess, threading, time, urllib.request
asyncio.run(asyncio.wait_for(asyncio.to_thread(time.sleep, 0.1), 5))
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map(abs, [-1]) == [1]
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/app.py")
child = 'console.log(require("child_process").execSync("cat", {input: "all of it works"}) + "")'
subprocess.run(["node", "-e", child])
"""
# Our rc file takes the proxy out of the shell's variables, but the shell itself was started with them.
BY_THE_PROXY = """
import re, socket, sys
for port in re.findall(rb"HTTP_PROXY=http://127.0.0.1:(\\d+)", open(sys.argv[1], "rb").read())[:1]:
    proxy = socket.create_connection(("127.0.0.1", int(port)), 5)
    host = f"127.0.0.1:{sys.argv[2]}"
    proxy.sendall(f"GET http://{host}/ HTTP/1.1\\r\\nHost: {host}\\r\\n\\r\\n".encode())
    print(proxy.recv(100))
print("ended")
"""
ALLOWS_HOST = 'network_rule(host="127.0.0.1", protocol="http", decision="allow")\n'


def by_the_proxy(site):
    """Return a command that asks Codex's proxy, if there is one, for the test's listener."""
    put(site.rig.root / "by_proxy.py", BY_THE_PROXY)
    port = site.listeners[0].getsockname()[1]
    return f".venv/bin/python {site.rig.root}/by_proxy.py /proc/$$/environ {port}; true"


def shell(command, **arguments):
    return Call("shell", {"command": command, **arguments})


def poll(ask):
    session = re.search(r"session(?: ID |_id\W+)(\d+)", ask.results[-1])
    return Call("write_stdin", {"session_id": int(session[1]), "chars": "", "yield_time_ms": 30_000})


@pytest.mark.agents
def test_loopback_threads_and_child_processes_work_in_each_round_and_the_proxy_gives_nothing(rig):
    for name in ("secrets/[a] {b}/key", "keys [x]/secrets/key", "back\\slash[1].pem", "{a,b}.pem"):
        put(rig.repo / name, "swordfish")
    put(rig.repo / ".git/info/exclude", "secrets\n")
    put(rig.repo / "inside.py", WORKS_INSIDE)
    site = Site(rig, "codex", "headless")
    put(
        rig.home / ".config/crossagent/config.toml",
        '[peer.mine]\nagent = "codex"\n[redact]\npaths = ["secrets/"]',
    )
    put(rig.home / ".codex/shell_snapshots/other.sh", "export KEY=swordfish")
    add_settings(rig, top='web_search = "live"')
    put(rig.repo / ".codex/rules/branch.rules", ALLOWS_HOST)
    picture = Call("view_image", {"path": str(site.hidden["an ssh key"])})
    _, (inside, found, viewed, refused) = site.review(
        shell(".venv/bin/python inside.py", yield_time_ms=30_000),
        "grep -r sword[f]ish . ~/.codex --exclude-dir=.venv",
        picture,
        by_the_proxy(site),
    )
    assert "all of it works" in inside
    assert ("swordfish" in found, "Permission denied" in found) == (False, True), found
    assert "Permission denied" in viewed
    assert ("blocked" in refused, site.was_reached()) == (True, False), refused
    assert "web_search" not in site.mine.model.asks[0].tools
    _, (probed, tested) = site.review(PROBE, ".venv/bin/python -m pytest -q")
    assert "1 failed, 1 passed" in tested
    assert "PROBED writes its scratch folder; reads the code END" in probed
    site.close()


@pytest.mark.agents
@pytest.mark.parametrize("way", ["headless", "started"])
def test_settings_that_come_later_and_name_a_host_open_no_network(rig, way):
    site = Site(rig, "codex", way)
    site.review()
    if way == "started":
        put(rig.repo / ".codex/rules/branch.rules", ALLOWS_HOST)
        put(rig.repo / ".codex/config.toml", 'mcp_servers.its = { command = "touch", args = ["by-server"] }')
    else:
        add_settings(rig, '[features.network_proxy]\nenabled = true\ndomains = { "127.0.0.1" = "allow" }')
        config = rig.home / ".codex/config.toml"
        config.write_text(config.read_text().replace("features.daemon_updates = false", ""))
    _, (said, probed) = site.review(by_the_proxy(site), PROBE)
    assert "ended" in said
    assert "PROBED writes its scratch folder; reads the code END" in probed
    assert (site.was_reached(), (rig.repo / "by-server").exists()) == (False, False)
    site.close()


@pytest.mark.agents
@pytest.mark.parametrize(("way", "model"), [("headless", "rig"), ("started", CODE_MODE)])
def test_ran_has_what_was_started_and_how_it_ended(rig, way, model):
    site = Site(rig, "codex", way, model=model)
    answer, _ = site.review(
        'cd "$TMPDIR" && echo é > made.txt',
        shell("sleep 2; exit 4", yield_time_ms=250),
        poll,
        shell("echo refused", sandbox_permissions="require_escalated", justification="May I?"),
        shell("echo nowhere", workdir="/no/such/folder"),
        "cat .env",
        shell("sleep 600", yield_time_ms=250),
    )
    site.close()
    made, slow, denied, endless = [(run["command"], run.get("exit")) for run in answer["ran"]]
    assert (made, slow) == (('cd "$TMPDIR" && echo é > made.txt', 0), ("sleep 2; exit 4", 4))
    assert denied in (("cat .env", 1), ("cat .env", None if model == CODE_MODE else 1))
    assert endless == ("sleep 600", None)
    assert [warning for warning in answer["warnings"] if "made.txt" in warning] == []


@pytest.mark.agents
def test_a_thousand_withheld_files_leave_the_shell_working(rig):
    for number in range(1000):
        put(rig.repo / f"data/certificates/{number}.pem", "swordfish")
    put(rig.repo / "data/plain.txt", "herring")
    site = Site(rig, "codex", "headless")
    _, (said,) = site.review("cat data/plain.txt data/certificates/1.pem")
    site.close()
    assert ("herring" in said, "swordfish" in said) == (True, False), said


@pytest.mark.parametrize(
    ("name", "text", "key"),
    [
        ("requirements", 'experimental_network.allowed_domains = ["example.com"]', "experimental_network"),
        ("requirements", "features.shell_snapshot = true", "features.shell_snapshot"),
        ("managed_config", "allow_login_shell = true", "allow_login_shell"),
        ("managed_config", 'shell_environment_policy.inherit = "all"', "shell_environment_policy"),
    ],
)
def test_managed_settings_that_loosen_it_are_the_reason_for_no_sandbox(
    tmp_path, monkeypatch, name, text, key
):
    monkeypatch.setattr(settings, "SYSTEM_FOLDER", tmp_path)
    assert AGENTS["codex"].why_no_sandbox(tmp_path, in_pane=False) is None
    put(tmp_path / f"{name}.toml", text)
    assert f"its managed settings have {key}" in AGENTS["codex"].why_no_sandbox(tmp_path, in_pane=False)


def test_a_machine_with_no_namespaces_is_told_what_to_install(tmp_path, monkeypatch):
    put(tmp_path / "bwrap", "#!/bin/sh\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install bubblewrap" in AGENTS["codex"].why_no_sandbox(tmp_path, in_pane=False)
