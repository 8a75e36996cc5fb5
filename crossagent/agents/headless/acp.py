"""Runs one turn over version 1 of the Agent Client Protocol. We offer the agent no files and no terminal."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import Popen
from typing import TYPE_CHECKING, Any

from crossagent import __version__
from crossagent.agents.activity import activity_of
from crossagent.agents.headless.acp_commands import command_run_by
from crossagent.agents.headless.acp_errors import RequestRefused, stopped_early
from crossagent.agents.headless.base import (
    ACCOUNT_FAILURES,
    ConversationLost,
    HeadlessMode,
    Order,
    TurnFailed,
)
from crossagent.agents.jsonl import Json
from crossagent.agents.user_files import value_at
from crossagent.model.notes import Note
from crossagent.model.records import Ran, Usage
from crossagent.model.turns import Turn

if TYPE_CHECKING:
    from crossagent.agents.headless.acp_link import Link

_PROTOCOL_VERSION = 1
_MAX_REPLY_CHARACTERS = 2_000_000  # several times what any model writes in a turn


class AcpMode(HeadlessMode):
    """The ACP client. A subclass says how to start its agent, and may prepare and check the session."""

    ends_with_input = False  # `converse` has already closed the input and waited for the exit

    def __init__(self, order: Order, on_progress: Callable[[Turn], None] = lambda _: None) -> None:
        super().__init__(order, on_progress)
        self._tool_calls: dict[str, Json] = {}  # by id, each with all the fields that its updates have given
        self._last_tool_call = ""  # the id of the call after which the current message began
        self._reply_characters = 0
        self._last_update_at = time.monotonic()
        self._is_cancelled = False
        self._send_cancel: Callable[[], object] | None = None  # set while the prompt is under way

    def converse(self, agent: Popen[bytes]) -> None:
        # The library takes a second to import, so only the runner imports it, while the agent starts.
        from crossagent.agents.headless.acp_link import run_linked

        run_linked(
            agent, self._take_turn, self._on_update, self._on_permission_request, self.take_skipped_line
        )

    def ask_to_stop(self) -> bool:
        self._is_cancelled = True
        send_cancel = self._send_cancel
        if send_cancel:
            with contextlib.suppress(RuntimeError):  # the turn has just ended, and its event loop with it
                send_cancel()
        return send_cancel is not None

    def silent_seconds(self) -> float:
        runs_tool = any(call.get("status") == "in_progress" for call in [*self._tool_calls.values()])
        return 0 if runs_tool else time.monotonic() - self._last_update_at

    async def authenticate(self, link: "Link", methods: list[Json], refusal: RequestRefused) -> None:
        """Sign in with one of the agent's methods after it has refused a session, or raise the reason.

        By default none is tried: the protocol does not say which opens a browser, or whose account it uses.
        """
        raise refusal

    async def prepare(self, link: "Link", session: Json) -> None:
        """Set up or check the session before the prompt is sent. `session` is the agent's account of it."""

    def take_update(self, update: Json) -> None:
        """Record a `session/update`: a piece of the reply, or news of a tool call."""
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk" and (text := value_at(update, "content", "text")):
            self._add_to_reply(text, update.get("messageId"))
        elif kind in ("tool_call", "tool_call_update"):
            self._take_tool_call(update)

    def take_skipped_line(self, line: str) -> None:
        """Look at a line of output that is no message. A subclass may raise `TurnFailed` for it."""

    def start_message_again(self) -> None:
        """Drop what the agent has said since its last tool call, because the model's stream broke off."""
        for key in self._keys_since_last_tool_call():
            del self.turn.messages[key]

    def take_result(self, result: Json) -> None:
        """Record the response to `session/prompt`, and fail the turn if it did not run to its end."""
        if usage := result.get("usage"):
            self.add_usage(
                Usage(input_tokens=usage.get("inputTokens"), output_tokens=usage.get("outputTokens"))
            )
        if result.get("stopReason") != "end_turn":
            raise stopped_early(result.get("stopReason"))

    def permits(self, call: Json) -> bool:
        """Decide a request for permission. Nobody watches the turn, so by default each is refused."""
        return False

    def session_folder(self) -> Path:
        """Return the folder in which the session works."""
        return self.order.folder

    def command_run_by(self, call: Json) -> Ran | None:
        """Return the command that a tool call has started, if it has started one."""
        return command_run_by(call)

    async def _take_turn(self, link: "Link") -> None:
        """Open a session, send the prompt, and read the reply until the agent has exited."""
        agent_info = await self._initialize(link)
        capabilities = agent_info.get("agentCapabilities") or {}
        try:
            session = await self._open_session(link, capabilities)
        except RequestRefused as refusal:
            if not refusal.needs_authentication:
                raise
            await self.authenticate(link, agent_info.get("authMethods") or [], refusal)
            session = await self._open_session(link, capabilities)
        self.turn.model = _current_model(session)
        await self.prepare(link, session)
        self.take_result(await self._prompt(link, session["sessionId"]))
        await link.wait_until_quiet()
        await link.read_until_exit()

    async def _initialize(self, link: "Link") -> Json:
        """Agree on the protocol's version, and return what the agent says of itself."""
        agent_info = await link.ask(
            "initialize",
            protocolVersion=_PROTOCOL_VERSION,
            clientCapabilities={},
            clientInfo={"name": "crossagent", "version": __version__},
        )
        version = agent_info.get("protocolVersion", _PROTOCOL_VERSION)
        if version != _PROTOCOL_VERSION:
            raise TurnFailed(Note("other_acp_version", version))
        return agent_info

    async def _open_session(self, link: "Link", capabilities: Json) -> Json:
        """Start a session or resume the order's, and return what the agent says of it, with its id."""
        params: Json = {"cwd": str(self.session_folder()), "mcpServers": []}
        takes_folders = value_at(capabilities, "sessionCapabilities", "additionalDirectories") is not None
        if self.order.copy_folder and takes_folders:
            params["additionalDirectories"] = [str(self.order.copy_folder)]
        if not self.order.resumes:
            return await link.ask("session/new", **params)
        params["sessionId"] = self.order.resumes
        try:
            if value_at(capabilities, "sessionCapabilities", "resume") is not None:
                session = await link.ask("session/resume", **params)
            elif capabilities.get("loadSession"):
                session = await link.ask("session/load", **params)
                await link.wait_until_quiet()  # an earlier review that is replayed late would pass for new
            else:
                raise ConversationLost
        except RequestRefused as refusal:
            if refusal.why.kind in ACCOUNT_FAILURES:
                raise
            raise ConversationLost from refusal
        return session | params

    async def _prompt(self, link: "Link", session_id: str) -> Json:
        """Send the prompt and return the response. Meanwhile `ask_to_stop` can cancel it."""
        loop = asyncio.get_running_loop()
        self._send_cancel = lambda: asyncio.run_coroutine_threadsafe(
            link.notify("session/cancel", sessionId=session_id), loop
        )
        self._last_update_at = time.monotonic()
        self.report_started(session_id)
        try:
            prompt = [{"type": "text", "text": self.order.prompt}]
            return await link.ask("session/prompt", sessionId=session_id, prompt=prompt)
        finally:
            self._send_cancel = None

    def _on_update(self, params: Json) -> None:
        self._last_update_at = time.monotonic()
        # Until the turn has begun, the agent is replaying the earlier ones.
        if self.turn.conversation and params.get("sessionId") == self.turn.conversation:
            self.take_update(params["update"])

    def _add_to_reply(self, text: str, message_id: str | None) -> None:
        """Add a chunk to its message. A new message begins after a tool call, or with a new id."""
        self._reply_characters += len(text)
        if self._reply_characters > _MAX_REPLY_CHARACTERS:
            raise TurnFailed(Note("endless_output", f"a reply of over {_MAX_REPLY_CHARACTERS:,} characters"))
        key = f"{self._last_tool_call} {message_id}"
        messages = self.turn.messages
        if key not in messages:
            earlier_keys = self._keys_since_last_tool_call()
            was_cut = earlier_keys and _continues_sentence(messages[earlier_keys[-1]], text)
            messages[key] = messages.pop(earlier_keys[-1]) if was_cut else ""
        messages[key] += text

    def _keys_since_last_tool_call(self) -> list[str]:
        return [key for key in self.turn.messages if key.startswith(f"{self._last_tool_call} ")]

    def _take_tool_call(self, update: Json) -> Json:
        """Merge an update into its tool call, report the call as activity, and return it.

        A call may be announced before its arguments are known, and is reported again once they are.
        """
        call_id = update["toolCallId"]
        if call_id not in self._tool_calls:
            self._last_tool_call = call_id
        call = self._tool_calls.setdefault(call_id, {})
        call |= {field: value for field, value in update.items() if value}
        has_just_begun = not call.get("reported") and call.get("status") != "pending"
        if has_just_begun or update.get("rawInput"):
            activity = self._activity_of(call)
            if activity != call.get("reported"):
                call["reported"] = activity
                self.report_activity(activity)
        self._record_command(call)
        return call

    def _record_command(self, call: Json) -> None:
        """Keep the turn's commands up to date. A call that has been announced may yet be refused."""
        if ran := self.command_run_by(call):
            self.turn.ran[call["toolCallId"]] = ran
        else:
            self.turn.ran.pop(call["toolCallId"], None)

    def _activity_of(self, call: Json) -> Note:
        """Describe a tool call for the user, from its arguments or else from its title."""
        kind = call.get("kind")
        arguments: Any = call.get("rawInput")
        if not arguments and kind == "execute":
            arguments = {"command": call.get("title")}
        elif not arguments:
            paths = [location.get("path") for location in call.get("locations", ())]
            arguments = {"paths": paths, "pattern": call.get("title")}
        tool = kind if kind in ("read", "search", "execute") else call.get("title", "")
        return activity_of(tool, arguments, self.order.folder)

    def _on_permission_request(self, params: Json) -> Json:
        """Return the answer to a `session/request_permission`. It never grants more than this one call."""
        call = self._take_tool_call(params["toolCall"])
        wanted = "allow_once" if self.permits(call) else "reject_once"
        options = [option for option in params["options"] if option.get("kind") == wanted]
        chosen = options[0] if options and not self._is_cancelled else None
        if chosen and wanted == "allow_once":
            call["status"] = "in_progress"  # not every agent says so
        else:
            call["is_refused"] = True
        self._record_command(call)
        if chosen:
            return {"outcome": {"outcome": "selected", "optionId": chosen["optionId"]}}
        return {"outcome": {"outcome": "cancelled"}}


def config_option(session: Json, category: str) -> Json | None:
    """Return the session's config option of this category, such as `model` or `mode`, if it has one."""
    for option in session.get("configOptions") or ():
        if category in (option.get("category"), option.get("id")):
            return dict(option)
    return None


def _current_model(session: Json) -> str | None:
    model: str | None = value_at(session, "models", "currentModelId")
    return model or value_at(config_option(session, "model"), "currentValue")


def _continues_sentence(earlier: str, later: str) -> bool:
    """Return whether a message picks up in mid-sentence, as it does after the model's output limit.

    The protocol has no sign for that. A message that is really new starts with no space or small letter.
    """
    return not earlier.endswith((".", "!", "?", "\n")) and (later[0] == " " or later[0].islower())
