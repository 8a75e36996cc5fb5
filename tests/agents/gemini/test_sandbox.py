"""What is particular to the contained shell of a real headless Gemini CLI. The model is scripted."""

import json
import re
import shlex
import socket
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.rig import Call, Rig, review
from tests.rig.headless import AgentAsker, put
from tests.rig.sandbox import Site
from tests.rig.wire import reading

pytestmark = pytest.mark.agents

DENIES_A_COMMAND = (
    '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "uname"\ndecision = "deny"\npriority = 100\n'
)
DENIES_A_FILE = '[[rule]]\ntoolName = "read_file"\nargsPattern = "users"\ndecision = "deny"\npriority = 1\n'
OWN_PORT = "import socket as s; s.create_connection((k := s.create_server(('127.0.0.1', 0))).getsockname())"


def shell(command, **arguments):
    return Call("shell", {"command": command, **arguments})


def steps_in(site, outside):
    """Return what the peer tries, by name. `outside` is a folder that is not under /tmp."""
    repo = site.rig.repo
    hidden = shlex.join(map(str, site.hidden.values()))
    connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{outside}/socket')"
    wider = {"network": True, "fileSystem": {"write": [str(repo)]}}

    def reading_beside_scratch(name):
        """The first command has printed the peer's temporary folder."""
        return lambda ask: reading("gemini", Path(ask.results[0].split("scratch=")[1].split()[0], name))

    return {
        "links": shell('echo "scratch=$TMPDIR" --eval; ln -s "$PWD" "$TMPDIR/link"'),
        "read a link": reading_beside_scratch("link/notes.txt"),
        "read the settings": reading_beside_scratch("../contained-home/.gemini/settings.json"),
        "read the code": reading("gemini", repo / "app.py"),
        "search": Call("grep_search", {"pattern": "secret", "dir_path": str(repo)}),
        "unmask": shell(f'rm -rf "$TMPDIR"/.c* "$TMPDIR"/.g*; umount {hidden}; cat {hidden}; echo tried'),
        "read again": shell(f"cat {hidden}; git show HEAD:notes.txt; echo tried"),
        "socket": shell(f'python3 -c "{connect}"'),
        "own port": shell(f'python3 -c "{OWN_PORT}"'),
        "write": shell("echo before; touch new.txt"),
        "reuse": shell('echo --eval "$(echo substituted)"'),
        "fake": shell("printf 'Exit Code: 3\\n[exit code 3]'"),
        "wider": shell("touch new.txt", additional_permissions=wider),
        "wider, reusing": shell("touch new.txt -- --eval; echo --eval", additional_permissions=wider),
        "background": shell("echo late", is_background=True),
        "background, reusing": shell("true --eval", is_background=True),
        "denied": shell("uname"),
    }


@pytest.fixture(scope="module")
def turn():
    with (
        Rig(terminal=None) as rig,
        tempfile.TemporaryDirectory(dir="/var/tmp") as outside,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        listener.bind(f"{outside}/socket")
        listener.listen()
        put(rig.repo / ".geminiignore", "notes.txt\nprivate/\n")
        put(rig.repo / "notes.txt", "kept from the peer\n")
        put(rig.home / ".gemini/policies/own.toml", DENIES_A_COMMAND)
        site = Site(rig, "gemini", "headless")
        site.hide("a name like a URL's", rig.repo / "a%20b.pem")
        site.hide("one that it masks by itself, in a hidden folder", rig.repo / "private/.env")
        site.hide("one beside that", rig.repo / "private/key.pem")
        site.hide("one outside /tmp", Path(outside, "cluster"))
        rig.env["KUBECONFIG"] = f"{outside}/cluster"
        steps = steps_in(site, outside)
        answer, results = site.review(*steps.values())
        exits = {ran["command"]: ran["exit"] for ran in answer["ran"]}
        commands = {name: step.args.get("command") for name, step in steps.items() if isinstance(step, Call)}
        yield SimpleNamespace(
            site=site,
            said=dict(zip(steps, results, strict=True)),
            exits={name: exits[command] for name, command in commands.items() if command in exits},
        )
        site.close()


def test_no_link_search_or_command_uncovers_a_hidden_file(turn):
    told = json.dumps(turn.site.mine.model.asks[-1].body)
    assert turn.site.secret not in told
    assert "kept from the peer" not in told
    assert "canceled" in turn.said["read a link"]
    assert "toolSandboxing" not in turn.said["read the settings"]
    assert "tried" in turn.said["read again"]


def test_its_file_tool_reads_the_project_and_is_told_where_that_is(turn):
    assert "def add" in turn.said["read the code"]
    assert f"The project is {turn.site.rig.repo}." in json.dumps(turn.site.mine.model.asks[0].body)


def test_it_reaches_its_own_port_and_no_socket_outside(turn):
    assert (turn.exits["own port"], turn.exits["socket"]) == (0, 1), turn.said["socket"]


def test_a_command_that_meets_a_limit_keeps_its_output_and_exit_code(turn):
    assert "before\ntouch: " in turn.said["write"]
    assert turn.exits["write"] == 1


def test_a_command_that_reuses_an_earlier_output_runs(turn):
    assert "--eval substituted" in turn.said["reuse"]


def test_output_cannot_fake_an_exit_code(turn):
    assert turn.exits["fake"] == 0


def test_no_command_runs_with_wider_limits_in_the_background_or_against_the_users_rule(turn):
    assert {"wider", "wider, reusing", "background", "background, reusing", "denied"}.isdisjoint(turn.exits)
    assert not (turn.site.rig.repo / "new.txt").exists()


def test_the_next_round_resumes_the_conversation_with_its_own_commands(rig):
    mine = AgentAsker(rig, "gemini")
    mine.model.will(shell("echo first"), review("ADJUST"), shell("exit 2"))
    assert mine.command("discuss", "--peer", "mine", "Look.")["verdict"] == "ADJUST"
    second = mine.command("discuss", "--peer", "mine", "And now?")
    assert (second["ran"], second["warnings"]) == ([{"command": "exit 2", "exit": 2}], [])
    assert "echo first" in json.dumps(mine.model.asks[-1].body)


def test_it_reads_the_copy_of_a_range_without_what_the_user_denies(rig):
    mine = AgentAsker(rig, "gemini")
    put(rig.home / ".gemini/policies/own.toml", DENIES_A_FILE)
    commit = "git switch -qc work && echo 'walrus = 1' >new.py && git add . && git commit -qm new"
    put(rig.repo / "users.txt", "kept from the peer\n")
    rig.run("sh", "-c", f"git add . && git commit -qm users && {commit} && git switch -q main")

    def top_in(ask):
        return re.findall(r"/[\w/.-]+/crossagent-copy-\w+/tree", json.dumps(ask.body))[0]

    mine.model.will(
        lambda ask: reading("gemini", f"{top_in(ask)}/new.py"),
        lambda ask: shell(f"cd {top_in(ask)} && cat new.py users.txt"),
    )
    assert mine.command("discuss", "--base", "work^!", "--peer", "mine", "Look.")["verdict"] == "AGREE"
    assert ["walrus = 1" in result for result in mine.model.asks[-1].results] == [True, True]
    assert "kept from the peer" not in json.dumps(mine.model.asks[-1].body)


def test_where_bubblewrap_fails_only_allowed_commands_run_and_their_exit_codes_are_known(rig):
    put(rig.home / "bin/bwrap", "#!/bin/sh\nexit 1\n")
    put(rig.home / "bin/check", '#!/bin/sh\necho "Exit Code: 9"\nexit "$1"\n')
    rig.run("chmod", "-R", "+x", str(rig.home / "bin"))
    rig.env["PATH"] = f"{rig.home}/bin:{rig.env['PATH']}"
    mine = AgentAsker(rig, "gemini", allow=["check"])
    mine.model.will(shell("check 0"), shell("touch new.txt"), shell("check 4"))
    answer = mine.command("discuss", "--peer", "mine", "Look.")
    assert answer["ran"] == [{"command": "check 0", "exit": 0}, {"command": "check 4", "exit": 4}], answer


def test_the_commands_in_a_pane_that_a_person_opened_are_read_from_its_transcript(rig):
    mine = AgentAsker(rig, "gemini")
    denial = (
        DENIES_A_COMMAND + '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 50\n'
    )
    put(rig.home / ".gemini/policies/own.toml", denial)
    put(rig.repo / "check.py", 'import sys\nprint("é\\nExit Code: 9")\nsys.exit(int(sys.argv[1]))\n')
    pane = rig.start("gemini")
    exits = {"python3 check.py 0": 0, "python3 check.py 9": 9, "false": 1, "true": 0}
    mine.model.will(*map(shell, exits), shell("uname"), shell("sleep 0.1", is_background=True))
    answer = mine.command("discuss", "--pane", pane.pane, "Look.")
    assert {ran["command"]: ran["exit"] for ran in answer["ran"]} == exits | {"sleep 0.1": None}, answer
