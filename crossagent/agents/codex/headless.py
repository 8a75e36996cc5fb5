"""Runs Codex with no pane. One app server reports its settings, confirms our limits and takes the turn."""

from pathlib import Path
from subprocess import Popen

from crossagent.agents.activity import activity_of
from crossagent.agents.api_errors import failure_of
from crossagent.agents.codex import account, output_limit, read_only, sandbox, sandbox_needs, transcript
from crossagent.agents.codex.app_server import AppServer, CallRefused
from crossagent.agents.headless.base import (
    ACCOUNT_FAILURES,
    ConversationLost,
    HeadlessMode,
    StartCommand,
    TurnFailed,
)
from crossagent.agents.jsonl import Json
from crossagent.agents.user_files import value_at
from crossagent.model.notes import Note
from crossagent.model.records import Usage


class HeadlessCodex(HeadlessMode):
    """One turn of Codex, through `codex app-server`."""

    _turn_id: str | None = None
    _rollout: str | None = None
    _unfinished_text = ""  # what has been streamed of a message that is not yet complete

    def start(self, untracked: list[Path]) -> StartCommand:
        """Return the command line. It runs in the worktree, where a version manager's shim finds its file."""
        features = read_only.FIXED["features"] | dict.fromkeys(("hooks", "memories", "goals"), False)
        overrides: Json = read_only.FIXED | {
            "features": features | (sandbox.FEATURES if self.order.sandbox else {}),
            "notify": [],
            "web_search": "disabled",
            # Codex loads no settings, hooks or rules from a folder that it does not trust.
            "projects": {str(self.order.folder): {"trust_level": "untrusted"}},
            "project_doc_max_bytes": 0,
        }
        return StartCommand(["codex", *read_only.as_arguments(overrides), "app-server"])

    def converse(self, agent: Popen[bytes]) -> None:
        server = AppServer(agent, self._on_notification)
        try:
            self._start_turn(server)
        except CallRefused as refusal:
            failure = failure_of(str(refusal))
            if failure.kind not in ACCOUNT_FAILURES:
                failure = Note("would_not_start", failure.detail)
            raise TurnFailed(failure) from refusal
        while not self.turn.ended:
            server.receive()
        if self._rollout and self._turn_id:  # no notification tells of a command that the sandbox stopped
            self.turn.ran = transcript.commands_of_turn(Path(self._rollout), self._turn_id)

    def _start_turn(self, server: AppServer) -> None:
        """Check the login, open a read-only thread, and only then send the prompt."""
        server.initialize()
        reported = server.read_config(self.order.folder)
        account.check_project_login(reported["config"], self.order.folder)
        account.check_signed_in(server)
        overrides = self._overrides_for(reported)
        thread = self._open_thread(server, overrides, reported["config"].get("model_provider") or "openai")
        _check_restrictions(reported, thread, overrides["default_permissions"])
        self._rollout = thread["thread"].get("path")
        self.turn.model = thread.get("model")
        self.report_started(thread["thread"]["id"])
        prompt = [{"type": "text", "text": self.order.prompt}]
        self._turn_id = server.call("turn/start", threadId=self.turn.conversation, input=prompt)["turn"]["id"]

    def _overrides_for(self, reported: Json) -> Json:
        """Return the thread's limits. Only now are the managed settings known that are in no file."""
        order = self.order
        if order.sandbox:
            if not (obstacle := sandbox_needs.managed_obstacle(reported)):
                return sandbox.overrides_for(reported, order.scratch, order.sandbox, loads_project=False)
            self.turn.notes.append(Note("text", f"Codex had only its read-only shell: {obstacle}."))
        return read_only.overrides_for(reported, order.scratch, bool(order.profile.allow))

    def _open_thread(self, server: AppServer, overrides: Json, provider: str) -> Json:
        """Start a thread, or resume the last one if it is still on the provider that the user has chosen."""
        # The command line already has the fixed overrides, with more features turned off.
        config = {key: value for key, value in overrides.items() if key not in read_only.FIXED}
        config |= read_only.model_overrides(self.order.profile)
        settings = {"cwd": str(self.order.folder), "config": config, "approvalPolicy": "never"}
        if not self.order.resumes:
            return server.call("thread/start", threadSource="user", **settings)
        try:
            thread = server.call("thread/resume", threadId=self.order.resumes, excludeTurns=True, **settings)
        except CallRefused as refusal:
            raise ConversationLost from refusal
        if thread["modelProvider"] != provider:
            raise ConversationLost
        return thread

    def _on_notification(self, method: str, params: Json) -> None:
        """Update the turn from one of Codex's notifications."""
        match method:
            case "mcpServer/startupStatus/updated" if params.get("status") in ("starting", "ready"):
                raise TurnFailed(Note("not_restricted", f"it starts the MCP server {params.get('name')}"))
            case "item/started":
                self.report_recovery()
                self._unfinished_text = ""
                if params["item"]["type"] == "commandExecution":
                    self.report_activity(_command_activity(params["item"], self.order.folder))
            case "item/agentMessage/delta":
                self._unfinished_text += params["delta"]
            case "item/completed" if params["item"]["type"] == "agentMessage":
                self.turn.messages[params["item"]["id"]] = params["item"]["text"]
                self._unfinished_text = ""
            case "thread/tokenUsage/updated" if params["turnId"] == self._turn_id:
                last = params["tokenUsage"]["last"]
                self.add_usage(Usage(input_tokens=last["inputTokens"], output_tokens=last["outputTokens"]))
            case "error" if params.get("willRetry"):
                self.report_retry(*_error_fields(params["error"]))
            case "turn/completed":
                self._end_turn(params["turn"])

    def _end_turn(self, outcome: Json) -> None:
        """End the turn, and raise `TurnFailed` unless it has left a reply."""
        self.turn.ended = True
        if outcome["status"] == "completed":
            return
        if not outcome.get("error"):
            raise TurnFailed(Note("interrupted"))
        if self._unfinished_text:
            self.turn.messages["unfinished"] = self._unfinished_text
        message, status, code = _error_fields(outcome["error"])
        if output_limit.has_cut_reply(self.turn, message):
            self.turn.notes.append(output_limit.WARNING)
        elif code.endswith("SpendLimitExceeded"):
            raise TurnFailed(Note("out_of_quota", message))
        else:
            raise TurnFailed(failure_of(message, status, code))


def _check_restrictions(reported: Json, thread: Json, permission_profile: str) -> None:
    """Raise unless the thread is read-only and free of the project's own settings."""
    for layer in reported["layers"]:
        if value_at(layer, "name", "type") == "project" and not layer.get("disabledReason"):
            raise TurnFailed(Note("not_restricted", "it has loaded the project's own settings"))
    in_force = {
        "default_permissions": value_at(thread, "activePermissionProfile", "id"),
        "approval_policy": thread["approvalPolicy"],
        "mcp_servers": {},  # a notification reports any server that starts
    }
    read_only.check(reported | {"config": reported["config"] | in_force}, permission_profile)


def _command_activity(item: Json, folder: Path) -> Note:
    """Describe a shell command as the reading of one file, or else as the command itself."""
    match item.get("commandActions"):
        case [{"type": "read"} as action]:
            return activity_of("read", action, folder)
        case [{"command": command}]:
            return Note("runs", command)
    return Note("runs", item["command"])


def _error_fields(error: Json) -> tuple[str, int | None, str]:
    """Return an error's text, HTTP status and code. `codexErrorInfo` is a code, or maps one to a status."""
    info = error.get("codexErrorInfo") or ""
    code = next(iter(info)) if isinstance(info, dict) else info
    return error.get("additionalDetails") or error["message"], value_at(info, code, "httpStatusCode"), code
