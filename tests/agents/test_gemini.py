"""What is particular to Gemini CLI: its transcript, its screen and its attached files."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossagent.agents import AGENTS, base
from crossagent.panes.processes import Process, own_process
from crossagent.panes.screen import Screen
from crossagent.panes.tmux import CLAIM, Tmux
from crossagent.protocol.prompts import Letter
from tests.rig import Say, review
from tests.rig.human import Human

GEMINI = AGENTS["gemini"]
PROMPT = {"id": "ours", "type": "user", "content": [{"text": "[crossagent 0a1b] Please review."}]}
RESULT = {"id": "result", "type": "user", "content": [{"functionResponse": {}}]}
NOISE = [
    {"$set": {"lastUpdated": "now"}},
    {"$patch": {"updates": [{"id": "old", "content": [{"text": "VERDICT: OBJECT"}]}]}},
    {"type": "info", "content": "Switched model."},
    {"type": "error", "content": "An MCP server went away."},
    {"type": "new kind", "content": 7},
    {"type": "gemini"},
    [],
    None,
]


def says(text, *calls):
    return {"id": "step", "type": "gemini", "content": text, **({"toolCalls": calls} if calls else {})}


def call(name, status, **args):
    return {"id": f"{name} {args}", "name": name, "status": status, "args": args}


def lines(records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records).encode()


def followed(*records, cuts=()):
    """The turn, after the transcript has grown in pieces that end at these offsets."""
    old, data = lines([says("An old answer.")]), lines(records)
    with tempfile.TemporaryDirectory() as folder:
        chat = Path(folder, "session-1.jsonl")
        follower = GEMINI.follow(own_process(), "0a1b", {str(chat): len(old)})
        for cut in [*sorted(cuts), len(data)]:
            chat.write_bytes(old + data[:cut])
            turn = follower.poll()
    return turn


@given(st.text(min_size=1), st.lists(st.sampled_from(NOISE)), st.lists(st.integers(0, 1500)))
def test_the_reply_is_exact_among_unknown_records_however_the_file_grows(text, noise, cuts):
    step = [says("Looking."), says("Looking.", call("glob", "success")), RESULT]
    turn = followed(*noise, PROMPT, *noise, *step, says(text), *noise, cuts=cuts)
    assert (turn.conversation, turn.ended, turn.text, turn.failure) == ("session-1", True, text, None)


def test_only_a_prompt_begins_the_turn():
    assert followed(says("[crossagent 0a1b]"), {"$patch": {"updates": [PROMPT]}}) is None


def test_a_step_that_turns_out_to_call_a_tool_is_not_the_end():
    assert not followed(PROMPT, says("AGREE"), says("AGREE", call("glob", "scheduled"))).ended


def test_a_compaction_in_mid_turn_is_neither_a_new_prompt_nor_the_end():
    summary = {"id": "summary", "type": "user", "content": [{"text": "So far: a review."}]}
    replay = [summary, says([{"text": "Got it."}]), PROMPT | {"id": "again"}]
    compaction = [{"$set": {"sessionId": "same"}}, *replay, {"$patch": {"removeIds": ["ours"]}}]
    assert not followed(PROMPT, *compaction).ended
    turn = followed(PROMPT, *compaction, RESULT, says("The review."))
    assert (turn.ended, turn.text, turn.typed_into) == (True, "The review.", False)


def test_a_queued_prompts_answer_is_not_ours():
    queued = {"id": "theirs", "type": "user", "content": [{"text": "Something else"}]}
    turn = followed(PROMPT, says("Ours."), queued, says("Theirs.", call("replace", "success", file_path="a")))
    assert (turn.ended, turn.text, turn.typed_into, turn.written) == (True, "Ours.", False, [])


@pytest.mark.parametrize(
    ("records", "failure"),
    [
        ([{"type": "info", "content": "Request cancelled."}, says("Later.")], base.INTERRUPTED),
        ([{"type": "error", "content": "[API Error: quota]"}], "quota"),
        ([{"$rewindTo": "ours"}, {"type": "error", "content": "Empty answer."}], "Empty answer."),
        ([{"$patch": {"removeIds": ["ours"]}}, {"type": "error", "content": "Empty."}], "Empty."),
    ],
)
def test_a_failure_has_its_reason(records, failure):
    turn = followed(PROMPT, *records)
    assert (turn.ended, failure in turn.failure, turn.text) == (True, True, "")


def test_only_calls_that_succeeded_wrote():
    step = says(
        "",
        call("write_file", "cancelled", file_path="refused"),
        call("replace", "success", file_path="edited"),
        call("run_shell_command", "success", command="cat a > b", dir_path="sub"),
    )
    assert followed(PROMPT, step, step).written == ["edited", "sub/b"]


def test_a_file_that_was_not_attached_is_warned_of():
    prompt = PROMPT | {"content": [{"text": "[crossagent 0a1b] @/tmp/crossagent-0a1b-1.md"}]}
    assert followed(prompt, says("What file?")).warnings == [base.NOT_ATTACHED]


@pytest.mark.parametrize(
    ("shown", "state"),
    [
        ("\n > ‸  Type your message or @path/to/file\n\n workspace", "idle"),
        ("▄▄▄\n * ‸  Type your message or\n   @path/to/file\n▀▀▀", "idle"),
        ("───\n > ‸  Press 'Esc' for NORMAL mode.\n───", "idle"),
        (" > ‸Type your message or @path/to/file", "draft"),
        (" >\n\n   ‸\n\n workspace", "draft"),
        (" > ‸\n   on the second row", "draft"),
        (" ! ‸  Type your shell command", "blocked"),
        (" > earlier\n│ ● 1. Keep loop detection │\n╰───╯\n‸", "blocked"),
        (" ⠧ Thinking... (esc to\n cancel, 3s)\n───\n > ‸  Type your message or @path/to/file", "busy"),
        (" (r:) ‸", "unknown"),
        (" >   Type your message or @path/to/file\n\n‸", "unknown"),
    ],
)
def test_the_screen_alone_tells_the_state(monkeypatch, shown, state):
    monkeypatch.setattr(Process, "age", lambda _: 100)
    *above, row = shown.partition("‸")[0].split("\n")
    screen = Screen(shown.replace("‸", ""), "Gemini CLI (repo)", len(row), len(above), False)
    assert GEMINI.read_screen(own_process(), screen).state == state


@pytest.mark.parametrize("projects", [{}, {"projects": {"/": "not [a] pattern"}}])
def test_without_a_folder_to_attach_from_no_word_of_the_paste_is_a_mention(tmp_path, monkeypatch, projects):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    monkeypatch.chdir("/")
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/projects.json").write_text(json.dumps(projects))
    parcel = GEMINI.pack(own_process(), Letter("0a1b", "Look.", "@app.py"))
    assert ("\n\\@app.py" in parcel.text, parcel.files) == (True, {})


@pytest.fixture(scope="module")
def agent():
    return "gemini"


@pytest.mark.agents
def test_enter_is_not_pressed_again_while_the_first_is_unread(human, peer, monkeypatch):
    """Gemini CLI sends the prompt once for each Enter that it finds waiting."""
    (app,) = [each for each in human.rig.processes() if "--max-old-space-size" in " ".join(each.cmdline())]
    presses, submit = [], Tmux.press

    def stall_and_submit(*arguments):
        app.suspend()
        presses.append(submit(*arguments))
        return presses[-1]

    monkeypatch.setattr(Tmux, "press", stall_and_submit)
    human.discuss(seconds=0)
    human.wait_until(lambda _: any(presses))
    assert (human.wait(1.5).status, presses.count(True)) == ("pending", 1)
    monkeypatch.setattr(Tmux, "press", submit)
    app.resume()
    assert (human.wait().verdict, len(peer.model.asks)) == ("AGREE", 1)


@pytest.mark.agents
def test_an_enter_that_made_a_new_line_is_pressed_again(human, peer, monkeypatch):
    submit = Tmux.press

    def new_line_once(tmux, seen, claim, keys):
        monkeypatch.setattr(Tmux, "press", submit)
        tmux.set_option(peer.pane, CLAIM, claim)
        peer.keys("C-j")
        return True

    monkeypatch.setattr(Tmux, "press", new_line_once)
    assert (human.discuss().verdict, len(peer.model.asks)) == ("AGREE", 1)


@pytest.mark.agents
def test_the_real_one_in_a_narrow_pane_a_subfolder_and_an_awkward_home(rig):
    rig.prepare("gemini")
    home, folder = rig.root / "Zoë's home (2), new", rig.repo / "sub folder"
    home.mkdir()
    folder.mkdir()
    (rig.home / ".gemini").rename(home / ".gemini")
    peer = rig.start("gemini", cwd=folder, env={"GEMINI_CLI_HOME": str(home), "COLORTERM": "truecolor"})
    rig.tmux("resize-window", "-t", peer.pane, "-x", "36", "-y", "24")
    human = Human(rig, peer)

    # Each is at or just past a limit of an attached file: 2,000 UTF-16 units a line, and 2,000 lines.
    for code in ("é " * 999 + "\r\n", "😀" * 1000 + "\t@app\r\n", "".join(f"{n}\n" for n in range(21_000))):
        (rig.repo / "app.py").write_bytes(code.encode())
        assert human.discuss(diff=True).warnings == []
        got = peer.model.asks[-1].text
        added = [line[1:] for line in got.split("\n") if line.startswith("+") and line[1] != "+"]
        assert added == code.split("\n")[:-1]

    peer.enter("/vim")
    peer.shows("NORMAL mode")
    peer.keys("Escape")
    peer.shows("INSERT mode")
    peer.model.will(Say("No block."), review("OBJECT"))
    assert human.discuss("In normal mode.").verdict == "OBJECT"

    peer.enter("/settings")
    human.sees("blocked")
