"""Each agent's transcript gives what a driver's last turn wrote, and when it ran something that can write."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from crossagent.agents.known import AGENTS
from crossagent.agents.terminal.processes import own_process


def at(seconds, **fields):
    return {"timestamp": datetime.fromtimestamp(seconds, UTC).isoformat(), **fields}


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records) + '{"half a rec')


@pytest.fixture
def finished(tmp_path):
    def finished(agent, records, **payload):
        path = tmp_path / "one.jsonl"
        write(path, records)
        paths = dict.fromkeys(("transcript_path", "transcriptPath"), str(path))
        common = {"session_id": "one", "sessionId": "one", "cwd": "/repo", "stop_hook_active": False}
        return AGENTS[agent].hooks.finished_turn(own_process(), paths | common | payload)

    return finished


def summary(turn):
    return turn.began_at, [str(path) for path in turn.edited], list(turn.writing_spans)


def claude_prompt(seconds, **fields):
    return at(seconds, type="user", message={"content": "Go."}, **fields)


def claude_call(start, end, tool, is_error=False, **arguments):
    call = {"type": "tool_use", "id": str(start), "name": tool, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": str(start), "is_error": is_error}
    return [
        at(start, type="assistant", message={"content": [call]}),
        at(end, type="user", message={"content": [result]}),
    ]


def test_claude(finished, tmp_path):
    subagent = [*claude_call(3, 4, "Edit", file_path="old"), *claude_call(60, 61, "Edit", file_path="sub")]
    write(tmp_path / "one/subagents/agent-a.jsonl", subagent)
    records = [
        claude_prompt(1),
        *claude_call(2, 3, "Write", file_path="earlier"),
        claude_prompt(10),
        *claude_call(11, 12, "Edit", file_path="/repo/a b"),
        *claude_call(13, 14, "Edit", is_error=True, file_path="refused"),
        *claude_call(15, 20, "Bash", is_error=True),
        at(19, type="call-started", toolUseId="15"),
        *claude_call(21, 30, "mcp__crossagent__discuss"),
        *claude_call(31, 40, "AskUserQuestion"),
        claude_prompt(41, isCompactSummary=True),
        *claude_call(42, 43, "mcp__editor__replace"),
        claude_prompt(62, origin={"kind": "task-notification"}),
    ]
    turn = finished("claude", records, background_tasks=[{"type": "shell"}])
    assert summary(turn) == (10, ["/repo/a b", "/repo/sub"], [(19, 20), (42, 43)])
    assert not turn.has_background_work
    assert finished("claude", records, background_tasks=[{"type": "subagent"}]).has_background_work


def test_codex(finished):
    def event(seconds, kind, **fields):
        return at(seconds, payload={"type": kind, **fields})

    def patch(seconds, status, changes):
        item = {"type": "FileChange", "id": str(seconds), "status": status, "changes": changes}
        return event(seconds, "item_completed", item=item)

    records = [
        event(1, "task_started"),
        patch(2, "completed", {"/repo/earlier": {}}),
        event(10, "task_started"),
        patch(11, "completed", {"/repo/a": {"move_path": "/repo/b"}}),
        patch(12, "declined", {"/repo/refused": {}}),
        event(13, "function_call", name="exec_command", call_id="c"),
        event(30, "function_call_output", call_id="c"),
        event(35, "item_completed", item={"type": "CommandExecution", "id": "c"}, started_at_ms=20_000),
        event(36, "function_call", name="discuss", namespace="mcp__crossagent", call_id="d"),
        event(50, "function_call_output", call_id="d"),
        event(51, "custom_tool_call", name="exec", call_id="e"),
        event(52, "custom_tool_call_output", call_id="e"),
    ]
    assert summary(finished("codex", records)) == (10, ["/repo/a", "/repo/b"], [(19, 35), (51, 52)])
    spawned = finished("codex", [*records, event(60, "function_call", name="spawn_agent", call_id="s")])
    assert spawned.writing_spans[-1] == (60, pytest.approx(datetime.now(UTC).timestamp(), abs=100))


def test_gemini(finished):
    def step(start, end, tool, status="success", **arguments):
        call = at(end, id=str(start), name=tool, status=status, args=arguments)
        return at(start, type="gemini", content="", toolCalls=[call])

    def prompt(seconds, text):
        return at(seconds, type="user", content=[{"text": text}])

    records = [
        prompt(1, "Go."),
        step(2, 3, "replace", file_path="earlier"),
        prompt(10, "Go."),
        step(11, 12, "replace", file_path="a"),
        step(13, 14, "write_file", "cancelled", file_path="refused"),
        prompt(15, "Please continue."),
        step(16, 16, "run_shell_command", "scheduled"),
        step(16, 20, "run_shell_command"),
        step(21, 30, "mcp_crossagent_discuss"),
    ]
    assert summary(finished("gemini", records, prompt="Go.")) == (10, ["/repo/a"], [(16, 20)])


def test_copilot(finished):
    def event(seconds, kind, **data):
        return at(seconds, type=kind, data=data)

    records = [
        event(10, "user.message", delivery="idle"),
        event(11, "tool.execution_complete", toolCallId="e", fileEdits=[{"path": "/repo/a"}]),
        event(12, "user.message", delivery="steering"),
        event(13, "tool.execution_start", toolCallId="b", toolName="bash"),
        event(19, "permission.completed", toolCallId="b"),
        event(20, "tool.execution_complete", toolCallId="b"),
        event(21, "tool.execution_start", toolCallId="d", toolName="discuss", mcpServerName="crossagent"),
        event(22, "subagent.started", toolCallId="s"),
        event(23, "user.message") | {"agentId": "sub"},
    ]
    turn = finished("copilot", records)
    assert (summary(turn), turn.has_background_work) == ((10, ["/repo/a"], [(19, 20)]), True)
    assert finished("copilot", records, agentId="sub") is None


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "copilot"])
def test_a_transcript_with_no_prompt_gives_no_turn(finished, agent):
    assert finished(agent, [{"type": "new"}, [], "text"], prompt="Go.") is None


@pytest.fixture
def opencode_turn(tmp_path, monkeypatch):
    """Return a function that stores messages, each with its parts, and reads the last turn."""
    path = tmp_path / "opencode.db"
    monkeypatch.setenv("OPENCODE_DB", str(path))

    def opencode_turn(*messages):
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(
                "CREATE TABLE session(id, parent_id); INSERT INTO session VALUES ('one', NULL);"
                "CREATE TABLE message(id, session_id, time_created, data);"
                "CREATE TABLE part(message_id, data)"
            )
            for n, (message, part) in enumerate(messages):
                data = json.dumps(message | {"time": {"created": n * 1000, "completed": n * 1000}})
                database.execute("INSERT INTO message VALUES (?, 'one', ?, ?)", (n, n * 1000, data))
                database.execute("INSERT INTO part VALUES (?, ?)", (n, json.dumps(part)))
        return AGENTS["opencode"].hooks.finished_turn(own_process(), {"session_id": "one", "cwd": "/repo"})

    return opencode_turn


TEXT = {"type": "text", "text": "Words."}
PROMPT = ({"role": "user"}, TEXT)
ANSWER = ({"role": "assistant", "finish": "stop"}, TEXT)


def opencode_call(tool, status="completed", **arguments):
    state = {"status": status, "input": arguments, "time": {"start": 4000, "end": 5000}}
    return {"role": "assistant", "finish": "tool-calls"}, {
        "type": "tool",
        "tool": tool,
        "callID": tool,
        "state": state,
    }


def test_opencode_counts_a_prompt_that_joined_the_turn(opencode_turn):
    earlier = [PROMPT, opencode_call("write", filePath="earlier"), ANSWER]
    calls = [
        opencode_call("edit", filePath="a"),
        PROMPT,
        opencode_call("bash"),
        opencode_call("crossagent_discuss"),
    ]
    turn = opencode_turn(*earlier, PROMPT, *calls, ANSWER)
    assert (turn.began_at, turn.edited, turn.writing_spans) == (3, (Path("/repo/a"),), ((4, 5),))


@pytest.mark.parametrize(
    "ending",
    [
        ({"role": "assistant", "error": {"name": "MessageAbortedError"}}, TEXT),
        ({"role": "assistant", "finish": "stop", "summary": True}, TEXT),
        opencode_call("bash", "error"),
    ],
    ids=["escape", "compaction", "refusal"],
)
def test_opencode_is_left_at_rest_unless_its_model_ended_the_turn(opencode_turn, ending):
    assert opencode_turn(PROMPT, opencode_call("edit", filePath="a"), ending) is None
