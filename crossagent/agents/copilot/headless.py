"""Runs Copilot CLI in prompt mode. Over ACP it would mix its own notices and errors into the reply."""

import json
import uuid
from pathlib import Path
from subprocess import Popen

from crossagent.agents.activity import activity_of
from crossagent.agents.api_errors import failure_of
from crossagent.agents.copilot import account, read_only, settings
from crossagent.agents.copilot.commands import CommandCollector
from crossagent.agents.copilot.messages import MessageCollector
from crossagent.agents.copilot.transcript import usage_of
from crossagent.agents.headless.base import (
    ConversationLost,
    HeadlessMode,
    StartCommand,
    TurnFailed,
    json_records,
)
from crossagent.agents.jsonl import Json
from crossagent.agents.user_files import read_settings
from crossagent.debug import passed_over
from crossagent.model.notes import Note

_COPIED_FILES = ("config.json", "settings.json")
_LINKED_FILES = ("session-state", "providers.json", "pkg")
_DROPPED_KEYS = ("trustedFolders", "trusted_folders", "hooks", "enabledPlugins", "installedPlugins")
# This only stops downloads. `--no-auto-update` would also ignore an update that is already installed.
_NO_DOWNLOADS = {"autoUpdate": False}


class HeadlessCopilot(HeadlessMode):
    """One turn of `copilot`, with the prompt as its input."""

    local_files = (account.LOCAL_FILE,)

    def start(self, untracked: list[Path]) -> StartCommand:
        order = self.order
        session = f"--resume={order.resumes}" if order.resumes else f"--session-id={self._session_id}"
        # `flags` gets the empty scratch folder as the project, since the project's settings will not load.
        flags = read_only.flags(order.scratch, order.scratch, order.profile)
        argv = ["copilot", *flags, session, "--output-format=json", "--no-custom-instructions"]
        if not order.profile.model and (model := account.project_model(order.folder, untracked)):
            argv.append(f"--model={model}")
        if order.copy_folder:
            argv.append(f"--add-dir={order.copy_folder}")
        variables = {"COPILOT_HOME": str(self._make_home()), "COPILOT_ALLOW_ALL": "false"}
        return StartCommand(argv, variables, takes_prompt=True)

    def converse(self, agent: Popen[bytes]) -> None:
        messages = MessageCollector()
        commands = CommandCollector()
        try:
            for record in json_records(agent.stdout):
                if record["type"] == "result":
                    return self._take_result(record)
                event = record.get("data") or {}
                messages.take(record["type"], event, self.turn)
                commands.take(record["type"], event, self.turn.ran)
                self._take_event(record["type"], event)
        except EOFError:
            if self.order.resumes and not self.turn.conversation:
                raise ConversationLost from None
            raise

    @property
    def _session_id(self) -> str:
        """Return the id of the turn's session. A new id comes from the prompt, whose nonce is unique."""
        return self.order.resumes or str(uuid.uuid5(uuid.NAMESPACE_OID, self.order.prompt))

    def _make_home(self) -> Path:
        """Make a copy of the user's Copilot folder that has their login and trusts no project.

        No flag would stop the hooks and servers of a trusted project.
        """
        home = self.order.scratch / "home"
        home.mkdir()
        for name in _COPIED_FILES:
            values = read_settings(settings.user_file(name))
            kept = {key: value for key, value in values.items() if key not in _DROPPED_KEYS}
            (home / name).write_text(json.dumps(kept | _NO_DOWNLOADS))
        settings.user_file("session-state").mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in filter(Path.exists, map(settings.user_file, _LINKED_FILES)):
            (home / path.name).symlink_to(path)
        return home

    def _take_event(self, kind: str, event: Json) -> None:
        """Report the turn's start, its tool calls and its API errors."""
        if kind == "user.message":
            self.report_started(self._session_id)
        elif kind in ("assistant.message_start", "assistant.message"):
            self.report_recovery()
        elif kind == "tool.execution_start":
            self.report_activity(activity_of(event["toolName"], event.get("arguments"), self.order.folder))
        elif kind == "model.call_failure" and event.get("source", "top_level") == "top_level":
            code = event.get("errorCode") or event.get("errorType") or ""
            self.report_retry(event.get("errorMessage", "").strip('"'), event.get("statusCode"), code)
        elif kind == "session.error":
            raise TurnFailed(
                failure_of(event["message"], event.get("statusCode"), event.get("errorType", ""))
            )

    def _take_result(self, result: Json) -> None:
        """Check the exit status, and read this turn's tokens from the transcript, which alone has them."""
        if result.get("exitCode"):
            raise TurnFailed(Note("stopped_early", f"status {result['exitCode']}"))
        path = self.order.scratch / "home/session-state" / self._session_id / "events.jsonl"
        with passed_over(OSError, EOFError, LookupError), path.open("rb") as transcript:
            for record in json_records(transcript):
                if record["type"] == "user.message":
                    self.turn.usage = None
                elif record["type"] == "session.usage_record":
                    self.add_usage(usage_of(record["data"]))
