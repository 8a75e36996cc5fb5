"""Runs Gemini CLI over ACP. Its print mode would attach an `@file` even where a policy denies reading it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from crossagent import environment
from crossagent.agents import allowed_commands
from crossagent.agents.api_errors import reads_as_spent_quota
from crossagent.agents.gemini import account, bash_wrapper, commands, read_only, sandbox
from crossagent.agents.gemini.settings import user_folder
from crossagent.agents.headless.acp import AcpMode
from crossagent.agents.headless.base import StartCommand, TurnFailed
from crossagent.agents.jsonl import Json
from crossagent.agents.user_files import value_at
from crossagent.model.notes import Note
from crossagent.model.records import Ran

if TYPE_CHECKING:
    from crossagent.agents.headless.acp_link import Link

_VARIABLES = {
    "GEMINI_CLI_TRUST_WORKSPACE": "false",  # no hooks, no servers, and none of the branch's settings
    "GEMINI_CLI_NO_RELAUNCH": "true",  # spares a second Node process
    "NO_BROWSER": "true",  # with no valid login, it then asks for a code on its standard output
}
_SIGN_IN = "visit the following URL to authorize"
_WRITING = ("edit", "delete", "move")
_RETRY = re.compile(
    r"\[Retry (?P<attempt>\d+)/\d+\] (?P<error>.*)\. Retrying in (?P<seconds>\d+)s\.\.\.", re.DOTALL
)


class HeadlessGemini(AcpMode):
    """One turn of Gemini CLI, in a folder that it is told to distrust."""

    local_files = account.LOCAL_FILES

    def start(self, untracked: list[Path]) -> StartCommand:
        """Build the command of a read-only Gemini CLI, with the account that its window would use."""
        # The empty scratch folder stands in for the project, so that no policy of the branch is passed on.
        order = self.order
        profile = order.profile.model_copy(update={"allow": self._allowed_commands()})
        launch = read_only.launch(order.scratch, order.scratch, profile, is_contained=bool(order.sandbox))
        argv = [*launch.argv, "--acp", "--allowed-mcp-server-names=none", "--extensions=none"]
        if order.copy_folder:
            argv.append(f"--include-directories={order.copy_folder}")
        added = account.login_variables(order.folder, order.scratch, untracked, bool(order.resumes))
        if order.sandbox:
            with environment.using({**environment.current(), **added}):
                added |= sandbox.set_up(order.sandbox, order.scratch)
        return StartCommand(argv, added | launch.env | _VARIABLES, self.session_folder())

    def session_folder(self) -> Path:
        return self.order.sandbox.tmp if self.order.sandbox else self.order.folder

    def permits(self, call: Json) -> bool:
        """Permit what the sandbox contains, and reading a file that it does not hide."""
        if not self.order.sandbox:
            return False
        if call.get("kind") == "read":
            paths = [Path(location["path"]) for location in call.get("locations", ())]
            return bool(paths) and all(sandbox.may_read(path, self.order.sandbox) for path in paths)
        # It asks about a command that reuses words from an earlier output without a look at any policy.
        allowed = self._allowed_commands()
        is_allowed = not allowed or allowed_commands.is_allowed(call.get("title", ""), allowed)
        return call.get("kind") == "execute" and is_allowed and not _text_of(call).endswith(" [background]")

    def command_run_by(self, call: Json) -> Ran | None:
        ran = super().command_run_by(call)
        if not ran or _text_of(call) in (commands.BLOCKED, bash_wrapper.NOT_CONTAINED):
            return None
        if self.order.sandbox and call["status"] == "completed":
            return Ran(command=ran.command, exit=bash_wrapper.exit_code(_text_of(call)))
        return ran

    async def prepare(self, link: "Link", session: Json) -> None:
        """Check the approval mode. It does not report its policies, so `launch` has checked their files."""
        if (mode := value_at(session, "modes", "currentModeId")) != "default":
            raise TurnFailed(Note("not_restricted", f"its approval mode is {mode}"))

    def take_update(self, update: Json) -> None:
        """End the turn if a denied call begins, and report the retries that it announces as thoughts."""
        denied = _WRITING if self.order.profile.allow or self.order.sandbox else (*_WRITING, "execute")
        if update.get("status") == "in_progress" and update.get("kind") in denied:
            title = update.get("title")
            raise TurnFailed(Note("not_restricted", f"it began a call that is denied ({title})"))
        if update.get("sessionUpdate") == "agent_thought_chunk":
            self._take_thought(update)
        elif update.get("sessionUpdate") == "agent_message_chunk":
            self.report_recovery()
        super().take_update(update)

    def take_skipped_line(self, line: str) -> None:
        """End the turn if Gemini CLI begins to sign in. It would take our next message for the code."""
        if _SIGN_IN in line:
            raise TurnFailed(Note("signed_out", "it asks to sign in with Google"))

    def take_result(self, result: Json) -> None:
        """Record the model that answered. The session's may be `auto`, which routes to a real one."""
        used = [usage["model"] for usage in value_at(result, "_meta", "quota", "model_usage") or ()]
        self.turn.model = next((name for name in used if not name.startswith("auto")), self.turn.model)
        if self.turn.ran and not self.order.sandbox:
            self._take_exit_codes()
        super().take_result(result)

    def _allowed_commands(self) -> list[str]:
        """Return the commands that narrow the shell. In a sandbox, `grep` replaces the search tool."""
        allowed = self.order.profile.allow
        return [*allowed, "grep"] if allowed and self.order.sandbox else [*allowed]

    def _take_exit_codes(self) -> None:
        """Read from the transcript how each command ended, which Gemini CLI does not say over ACP."""
        for chat in user_folder().glob(f"tmp/*/chats/session-*-{self.turn.conversation[:8]}.jsonl"):
            recorded = commands.commands_in(chat)
            self.turn.ran |= {call: ran for call, ran in recorded.items() if call in self.turn.ran}

    def _take_thought(self, update: Json) -> None:
        """Report a retry that this thought announces, or else that the model answers again."""
        if retry := _RETRY.fullmatch(value_at(update, "content", "text") or ""):
            if int(retry["attempt"]) > 1 and reads_as_spent_quota(retry["error"]):
                raise TurnFailed(Note("out_of_quota", retry["error"]))
            self.report_retry(retry["error"], wait_seconds=int(retry["seconds"]))
        elif value_at(update, "_meta", "retry"):
            self.start_message_again()
        else:
            self.report_recovery()


def _text_of(call: Json) -> str:
    """Return the text that a tool call last showed: where it is to run, and later its output."""
    return "".join(value_at(part, "content", "text") or "" for part in call.get("content", ()))
