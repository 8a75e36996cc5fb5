"""How a turn is read from Gemini CLI's transcript."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossagent.agents.known import AGENTS
from crossagent.agents.terminal.processes import own_process
from crossagent.replies.turns import reply_of
from crossagent.wording import say
from tests.rig import review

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
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def followed(*records, cuts=()):
    """The turn, after the transcript has grown in pieces that end at these offsets."""
    old, data = lines([says("An old answer.")]), lines(records)
    with tempfile.TemporaryDirectory() as folder:
        chat = Path(folder, "session-1.jsonl")
        reader = GEMINI.follow(own_process(), "0a1b", {str(chat): len(old)})
        for cut in [*sorted(cuts), len(data)]:
            chat.write_bytes(old + data[:cut])
            turn = reader.poll()
    return turn


@given(st.text(min_size=1), st.lists(st.sampled_from(NOISE)), st.lists(st.integers(0, 1500)))
def test_the_reply_is_exact_among_unknown_records_however_the_file_grows(text, noise, cuts):
    step = [says("Looking."), says("Looking.", call("glob", "success")), RESULT]
    turn = followed(*noise, PROMPT, *noise, *step, says(text), *noise, cuts=cuts)
    assert (turn.conversation, turn.ended, reply_of(turn), turn.failure) == ("session-1", True, text, None)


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
    assert (turn.ended, reply_of(turn), turn.typed_into) == (True, "The review.", False)


@pytest.mark.parametrize(
    ("rest", "messages"), [("is wrong.", ["The sign is wrong."]), ("REVIEW:", ["The sign", "REVIEW:"])]
)
def test_a_text_that_goes_on_in_mid_sentence_is_joined_once(rest, messages):
    go_on = {"id": "on", "type": "user", "content": [{"text": "Please continue."}]}
    continued = says(rest) | {"id": "rest"}
    assert [*followed(PROMPT, says("The sign"), go_on, continued, continued).messages.values()] == messages


def test_a_queued_prompts_answer_is_not_ours():
    queued = {"id": "theirs", "type": "user", "content": [{"text": "Something else"}]}
    turn = followed(PROMPT, says("Ours."), queued, says("Theirs.", call("replace", "success", file_path="a")))
    assert (turn.ended, reply_of(turn), turn.typed_into, turn.written) == (True, "Ours.", False, [])


@pytest.mark.parametrize(
    ("sign", "prompt"),
    [
        ([{"type": "warning", "content": "Agent execution blocked: Go on."}], "Go on."),
        ([], "Please continue."),
    ],
)
def test_a_prompt_of_a_hook_or_of_its_own_goes_on_with_the_turn(sign, prompt):
    sent_on = [
        PROMPT,
        says(review().text),
        *sign,
        {"id": "on", "type": "user", "content": [{"text": prompt}]},
    ]
    assert not followed(*sent_on).ended
    turn = followed(*sent_on, says("Done.") | {"id": "last"})
    assert (turn.ended, reply_of(turn), turn.followed) == (True, f"{review().text}\n\nDone.", False)


@pytest.mark.parametrize(
    ("said", "plan", "ended"),
    [(review("ADJUST").text, "A plan.", True), ("", review().text, True), ("", "A plan.", False)],
)
def test_the_menu_that_leaves_plan_mode_ends_a_turn_that_has_a_verdict(said, plan, ended):
    written = call("write_file", "success", file_path="plan.md", content=plan)
    turn = followed(PROMPT, says(said, written, call("exit_plan_mode", "scheduled", plan_filename="plan.md")))
    assert (turn.ended_in_menu, reply_of(turn).startswith(said or plan), turn.written) == (ended, True, [])


@pytest.mark.parametrize(
    ("records", "failure"),
    [
        ([{"type": "info", "content": "Request cancelled."}, says("Later.")], "was interrupted"),
        ([{"type": "error", "content": "[API Error: quota]"}], "quota"),
        ([{"$rewindTo": "ours"}, {"type": "error", "content": "Empty answer."}], "Empty answer."),
        ([{"$patch": {"removeIds": ["ours"]}}, {"type": "error", "content": "Empty."}], "Empty."),
    ],
)
def test_a_failure_has_its_reason(records, failure):
    turn = followed(PROMPT, *records)
    assert (turn.ended, failure in say(turn.failure), reply_of(turn)) == (True, True, "")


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
    assert followed(prompt, says("What file?")).incomplete


def shell_call(status, result, shown):
    response = {"output" if status != "error" else "error": result}
    fields = {"result": [{"functionResponse": {"response": response}}], "resultDisplay": shown}
    return call("run_shell_command", status, command="make") | fields


def wrapped(text):
    return f"<untrusted_context>\nOutput: {text}\nProcess Group PGID: 7\n</untrusted_context>"


@pytest.mark.parametrize(
    ("status", "result", "shown", "exits"),
    [
        ("success", wrapped("ok"), "ok", [0]),
        ("success", wrapped("(empty)\nExit Code: 2"), "Command exited with code: 2", [2]),
        ("success", wrapped("Exit Code: 2"), "Exit Code: 2", [0]),
        ("success", wrapped("Exit Code: 2\nExit Code: 2"), [[{"text": "Exit Code: 2  "}], []], [2]),
        (
            "success",
            wrapped("a\nExit Code: 2\nBackground PIDs: 8"),
            "a\nExit Code: 2\nBackground PIDs: 8",
            [0],
        ),
        ("success", wrapped("a\nExit Code: 2\nBackground PIDs: 8"), "a", [2]),
        ("success", wrapped("a\nSignal: 9"), "a", [None]),
        ("success", "Command was automatically cancelled because\n" + wrapped("Exit Code: 2"), "a", [None]),
        ("success", "Command is running in background. PID: 7.", "Background process started", [None]),
        ("success", "Command injection", "Blocked: command substitution detected in shell command.", []),
        ("error", "Tool execution denied by policy.", "Tool execution denied by policy.", []),
        ("cancelled", "[Operation Cancelled] Reason: User denied execution.", "", []),
    ],
)
def test_a_command_has_the_exit_code_that_gemini_cli_gives_and_not_its_output(status, result, shown, exits):
    turn = followed(PROMPT, says("", shell_call(status, result, shown)))
    assert [(ran.command, ran.exit) for ran in turn.ran.values()] == [("make", code) for code in exits]
