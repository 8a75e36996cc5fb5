"""Runs any command that speaks ACP. We refuse what it asks permission for, but cannot stop the rest."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from crossagent.agents import allowed_commands
from crossagent.agents.activity import paths_in
from crossagent.agents.headless.acp import AcpMode, config_option
from crossagent.agents.headless.acp_errors import RequestRefused
from crossagent.agents.headless.base import StartCommand, TurnFailed
from crossagent.agents.jsonl import Json
from crossagent.agents.user_files import value_at
from crossagent.model.notes import Note

if TYPE_CHECKING:
    from crossagent.agents.headless.acp_link import Link

# The protocol does not say what a mode permits, so we go by its id, and the strictest comes first.
# Qwen Code, for one, starts in a mode where a model approves each call.
_MODES_THAT_ASK = ("read-only", "ask", "default")
# Agents that know NO_BROWSER offer no sign-in by browser. For others, the browser is a command that exits.
_NO_BROWSER = {"NO_BROWSER": "1", "BROWSER": "true"}


class AcpCommand(AcpMode):
    """The headless mode of a peer whose table has a `command`."""

    is_restricted = False

    def start(self, untracked: list[Path]) -> StartCommand:
        return StartCommand([*self.order.profile.command], dict(_NO_BROWSER))

    async def authenticate(self, link: "Link", methods: list[Json], refusal: RequestRefused) -> None:
        """Use the method that the user has chosen as `auth_method`, or else fail with the choices."""
        # The protocol forbids `authenticate` with a method of the type `terminal`.
        offered = [method["id"] for method in methods if method.get("type") != "terminal"]
        chosen = self.order.profile.auth_method
        if not offered:
            raise refusal
        if chosen not in offered:
            advice = f"set auth_method in its table of the config to one of: {', '.join(offered)}"
            raise TurnFailed(
                Note("signed_out", f"{refusal.why.detail}; to let it sign in by itself, {advice}")
            )
        try:
            await link.ask("authenticate", methodId=chosen)
        except RequestRefused as error:
            raise TurnFailed(Note("signed_out", error.why.detail)) from error

    async def prepare(self, link: "Link", session: Json) -> None:
        profile = self.order.profile
        self.turn.notes.append(Note("unrestricted", Path(profile.command[0]).name))
        await _choose_mode_that_asks(link, session)
        if profile.model and profile.model != self.turn.model:
            # The response lists the options again, since the levels of effort depend on the model.
            session = session | await _choose(link, session, "model", profile.model)
            self.turn.model = profile.model
        if profile.effort:
            await _choose(link, session, "thought_level", profile.effort)

    def permits(self, call: Json) -> bool:
        """Permit only the user's allowed commands, and reading the copy of the reviewed tree."""
        if call.get("kind") in ("read", "search"):
            return self._is_within_copy(call)
        command = value_at(call, "rawInput", "command")
        allowed = self.order.profile.allow
        is_command = call.get("kind") == "execute" and isinstance(command, str)
        return is_command and bool(allowed) and allowed_commands.is_allowed(command, allowed)

    def _is_within_copy(self, call: Json) -> bool:
        """Return whether a tool call names paths, and all of them are in the copy."""
        paths = [location.get("path") for location in call.get("locations", ())]
        paths += paths_in(call.get("rawInput"))
        real = [Path(os.path.realpath(self.order.folder / str(path))) for path in paths]
        copy_folder = self.order.copy_folder
        return bool(copy_folder and real and all(path.is_relative_to(copy_folder) for path in real))


async def _choose_mode_that_asks(link: "Link", session: Json) -> None:
    """Switch to a mode in which the agent asks before it acts, if it offers one."""
    option = config_option(session, "mode")
    if option:  # it replaces the older `modes`
        offered = _values_of(option)
    else:
        offered = [mode.get("id") for mode in value_at(session, "modes", "availableModes") or ()]
    mode = next((mode for mode in _MODES_THAT_ASK if mode in offered), None)
    if mode and option:
        await _set_option(link, session, option, mode)
    elif mode:
        await link.ask("session/set_mode", sessionId=session["sessionId"], modeId=mode)


async def _choose(link: "Link", session: Json, category: str, value: str) -> Json:
    """Set the session's model or effort, and return the response. Fail if the agent does not offer it."""
    try:
        if option := config_option(session, category):
            return await _set_option(link, session, option, value)
        if category == "model":
            return await link.ask("session/set_model", sessionId=session["sessionId"], modelId=value)
    except RequestRefused as refusal:
        raise TurnFailed(Note("not_offered", value)) from refusal
    raise TurnFailed(Note("not_offered", value))


async def _set_option(link: "Link", session: Json, option: Json, value: str) -> Json:
    """Set one of the session's config options, and return the response."""
    return await link.ask(
        "session/set_config_option", sessionId=session["sessionId"], configId=option["id"], value=value
    )


def _values_of(option: Json) -> list[str]:
    """Return the values that a config option can take. They may be listed in groups."""
    entries = option.get("options") or ()
    return [choice.get("value") for entry in entries for choice in entry.get("options", [entry])]
