"""`crossagent up`, typed into a terminal, which is a pane of the rig's tmux."""

import shlex

import psutil
import pytest

from tests.rig import until
from tests.rig.core import COMMAND

pytestmark = pytest.mark.slow
FIRST = ":PairDiscuss kind=plan Delete the old logs"


def shows(rig, pane, text):
    until(lambda: text in rig.screen(pane), 40, lambda: rig.screen(pane))


def opened(rig):
    rows = rig.tmux("list-panes", "-a", "-f", "#{@crossagent_up}", "-F", "#{@crossagent_up} #{pane_id}")
    return [tuple(row.split()) for row in rows.splitlines()]


def attached(rig):
    return rig.tmux("list-clients", "-F", "#{session_name}").split()


@pytest.mark.tmux
def test_a_newcomer_with_no_agent_and_no_setup_follows_the_screen(rig, only):
    only("tmux", "nvim", "git")
    outer = rig.root / "outer"  # another server, so that `up` starts its own
    rig.tmux("kill-server")
    until(lambda: not rig.server.is_alive())
    rig.socket = outer
    rig.start_tmux()
    rig.tmux("resize-window", "-x", "80", "-y", "24")
    terminal = "%0"

    def enter(text):
        rig.tmux("send-keys", "-t", terminal, text, "Enter")

    enter(f"env -u TMUX -u TMUX_PANE {shlex.quote(COMMAND)} up")
    shows(rig, terminal, FIRST)
    shows(rig, terminal, "Practice peer: rule-based")
    enter(FIRST)
    until(
        lambda: "Delete the old logs" in rig.crossagent("escalations").stdout,
        40,
        lambda: rig.screen(terminal),
    )
    shows(rig, terminal, "Your decision")
    enter(":PairEscalations")
    until(lambda: rig.screen(terminal).count("Take a backup") > 1, 40, lambda: rig.screen(terminal))
    enter(":PairAccept")
    until(
        lambda: "Delete the old" not in rig.crossagent("escalations").stdout, 40, lambda: rig.screen(terminal)
    )

    enter(":edit app.py | call append(1, '    print(a)') | write")
    enter(":PairDiscuss")
    shows(rig, terminal, "ADJUST from practice")
    enter(":PairFindings")
    shows(rig, terminal, "app.py|2")
    enter("")
    enter(":PairApply!")
    until(lambda: "print(a)" not in rig.screen(terminal), 40, lambda: rig.screen(terminal))


def test_inside_tmux_it_switches_and_twice_opens_nothing_more(rig, only):
    only("tmux", "nvim", "git")
    folder = rig.root / "a; b#{x}"
    folder.mkdir()
    rig.attach()
    first = attached(rig)
    command = f"cd {shlex.quote(str(folder))}; {shlex.quote(COMMAND)} up; echo status $?"
    shows(rig, rig.shell(command), "status 0")
    panes, session = opened(rig), attached(rig)
    assert [part for part, _ in panes] == ["editor", "practice"]
    assert session != first
    assert rig.tmux("display-message", "-pt", panes[0][1], "#{pane_current_path}") == f"{folder}\n"

    rig.tmux("switch-client", "-t", first[0])
    rig.tmux("send-keys", "-t", "%0", command, "Enter")
    shows(rig, "%0", "status 0")
    assert (opened(rig), attached(rig)) == (panes, session)

    rig.tmux("kill-pane", "-t", panes[0][1])
    assert "attach-session" in rig.crossagent("up", cwd=folder).stdout
    shows(rig, opened(rig)[0][1], FIRST)
    assert opened(rig)[1] == panes[1]


def test_an_agent_that_is_not_there_opens_nothing(rig, only):
    only("tmux", "nvim", "git")
    done = rig.crossagent("up", "--agent", "claude")
    assert done.returncode != 0
    assert "one of: practice" in done.stderr
    assert opened(rig) == []


@pytest.mark.agents
def test_an_installed_agent_is_the_peer_and_is_read_only(rig):
    model = rig.prepare("claude")
    assert rig.crossagent("up").returncode == 0
    panes = dict(opened(rig))
    assert (
        "dontAsk"
        in psutil.Process(int(rig.tmux("display-message", "-pt", panes["claude"], "#{pane_pid}"))).cmdline()
    )
    shows(rig, panes["editor"], "On the right is Claude Code")
    rig.tmux("send-keys", "-t", panes["editor"], ":PairDiscuss kind=plan I will add a test", "Enter")
    shows(rig, panes["editor"], "AGREE")
    assert "I will add a test" in model.asks[0].text
