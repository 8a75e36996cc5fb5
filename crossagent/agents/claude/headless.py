"""Runs Claude Code in print mode. That mode asks for no trust, so the project's settings are kept from it."""

import json
from pathlib import Path
from subprocess import Popen

from crossagent.agents.activity import activity_of
from crossagent.agents.api_errors import failure_of
from crossagent.agents.claude import commands, placeholders, read_only
from crossagent.agents.claude.account import login_settings
from crossagent.agents.claude.denials import project_rules
from crossagent.agents.claude.sandbox import launch_sandboxed
from crossagent.agents.claude.settings import NO_ATTACHMENTS, read_json
from crossagent.agents.claude.transcript import OUTPUT_LIMIT, usage_of
from crossagent.agents.continuation import MessageJoiner
from crossagent.agents.headless.base import (
    ConversationLost,
    HeadlessMode,
    StartCommand,
    TurnFailed,
    json_records,
)
from crossagent.agents.jsonl import Json
from crossagent.agents.setting import Launch
from crossagent.model.notes import Note

_TOOLS = {"Read", "Grep", "Glob"}
_PRINT_MODE = (
    "--print",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",  # only these say that an answer has begun, and why it stopped
)


class HeadlessClaude(HeadlessMode):
    """One turn of `claude --print`."""

    def start(self, untracked: list[Path]) -> StartCommand:
        order = self.order
        if order.sandbox:
            launch = launch_sandboxed(order.scratch, order.profile, order.sandbox, in_pane=False)
        else:
            launch = self._launch_without_sandbox()
        argv = [*launch.argv, *_PRINT_MODE]
        if not order.profile.allow:  # with allowed commands our hook must run
            argv.append("--safe-mode")
        if order.resumes:
            argv.append(f"--resume={order.resumes}")
        return StartCommand(argv, launch.env, takes_prompt=True)

    def _launch_without_sandbox(self) -> Launch:
        order = self.order
        path = order.scratch / "settings.json"
        login = login_settings(order.folder)
        # `launch` gets the empty scratch folder as the project, since the project's settings will not load.
        argv = read_only.launch(order.scratch, order.scratch, order.profile).argv
        if not order.profile.allow:  # with allowed commands, `launch` names the file
            argv += ["--settings", str(path)]
        ours = {"env": login["env"] | NO_ATTACHMENTS, "permissions": {"deny": project_rules(order.folder)}}
        path.write_text(json.dumps(login | read_json(path) | ours))
        if order.copy_folder:
            argv.append(f"--add-dir={order.copy_folder}")
        return Launch([*argv, "--setting-sources=user"], NO_ATTACHMENTS)

    def converse(self, agent: Popen[bytes]) -> None:
        joiner = MessageJoiner()
        for record in json_records(agent.stdout):
            match record:
                case {"type": "system", "subtype": "init"}:
                    self._check_tools(record["tools"])
                    self.report_started(record["session_id"])
                case {"type": "system", "subtype": "api_retry"}:
                    self._take_retry(record)
                case {"type": "stream_event", "event": {"type": "content_block_start"}}:
                    self.report_recovery()
                case {"type": "stream_event", "event": {"type": "message_delta", "delta": delta}}:
                    joiner.stopped(is_cut=delta.get("stop_reason") == OUTPUT_LIMIT)
                case {"type": "assistant", "message": message} if not record.get("error"):
                    self._take_message(message, joiner)
                case {"type": "user", "message": {"content": [*blocks]}}:
                    for block in blocks:
                        commands.take_result(block, record.get("tool_use_result"), self.turn)
                case {"type": "result"}:
                    return self._take_result(record)

    def clean_up(self) -> None:
        placeholders.remove_noted(self.order.scratch)

    def _check_tools(self, tools: list[str]) -> None:
        """Fail the turn if Claude Code has started with a tool that we did not give it."""
        allowed = _TOOLS | {"Bash"} if self.order.sandbox or self.order.profile.allow else _TOOLS
        if extra := sorted({*tools} - allowed):
            raise TurnFailed(Note("not_restricted", f"it has the tools {', '.join(extra)}"))

    def _take_retry(self, retry: Json) -> None:
        """Report an API error that it will retry. The record has the error's category, and not its text."""
        status = retry.get("error_status")
        category = str(retry.get("error"))
        said = "the connection to its endpoint failed" if not status and category == "unknown" else category
        self.report_retry(said, status, category, retry["retry_delay_ms"] / 1000)

    def _take_message(self, message: Json, joiner: MessageJoiner) -> None:
        """Add the text and the tool calls of one of the model's messages to the turn."""
        self.turn.model = message.get("model")
        for block in message["content"]:
            if block["type"] == "text":
                joiner.add(self.turn, message["id"], block["text"])
            elif block["type"] == "tool_use":
                commands.take_call(block, self.turn)
                self.report_activity(activity_of(block["name"], block["input"], self.order.folder))
        if reason := message.get("stop_reason"):  # only an answer that was not streamed has it here
            joiner.stopped(is_cut=reason == OUTPUT_LIMIT)

    def _take_result(self, result: Json) -> None:
        """Record the turn's tokens and cost, or raise the error that ended it."""
        if result.get("is_error"):
            if self.order.resumes and not self.turn.conversation:
                raise ConversationLost
            said = result.get("result") or "; ".join(result.get("errors", ())) or result["subtype"]
            raise TurnFailed(failure_of(said, result.get("api_error_status")))
        # `total_cost_usd` includes the earlier turns of a resumed conversation.
        cost = None if self.order.resumes else result.get("total_cost_usd")
        if by_model := result.get("model_usage_since_last_result"):
            cost = sum(model_usage.get("costUSD", 0) for model_usage in by_model.values())
        self.add_usage(usage_of(result.get("usage") or {}, cost))
