"""Runs OpenCode as a private server. Unlike `opencode run`, that confirms permissions and reports retries."""

import json
import secrets
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from subprocess import Popen

from crossagent.agents.activity import activity_of
from crossagent.agents.api_errors import failure_of, reads_as_spent_quota
from crossagent.agents.headless.base import ConversationLost, HeadlessMode, StartCommand, TurnFailed
from crossagent.agents.jsonl import Json
from crossagent.agents.opencode import account, read_only
from crossagent.agents.opencode.commands import command_in
from crossagent.agents.opencode.server import PASSWORD_VARIABLE, Server, ServerError
from crossagent.agents.opencode.settings import PROJECT_FILES, merged, read_layers
from crossagent.agents.terminal.processes import own_process
from crossagent.agents.user_files import read_settings, value_at
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.records import Usage

_READING_TOOLS = ("read", "grep", "glob", "external_directory")  # the user's own permission rules decide


class HeadlessOpenCode(HeadlessMode):
    """One turn of OpenCode, with none of the project's settings loaded."""

    ends_with_input = False
    local_files = PROJECT_FILES

    def start(self, untracked: list[Path]) -> StartCommand:
        """Build the command of OpenCode's server, or raise if it would run the project's plugins."""
        folder = self.order.folder
        if path := next(_plugins_of_project(folder), None):
            raise CrossagentError(
                f"OpenCode would run the project's plugins ({path.relative_to(folder)}), and has "
                "no way to turn that off. Ask another peer, or open OpenCode in a pane if you trust them."
            )
        config = read_only.json_in_variable("OPENCODE_CONFIG_CONTENT")
        account.add_project_choices(config, folder, untracked, self.order.profile.model)
        config |= {
            "mcp": {name: {"enabled": False} for name in merged(read_layers(own_process(), folder), "mcp")},
            "experimental": config.get("experimental", {}) | {"continue_loop_on_deny": True},
            "lsp": False,  # a language server runs the branch's own tools and plugins
            "formatter": False,
            "snapshot": False,
            "share": "disabled",
        }
        if allowed_commands := self.order.profile.allow:
            config["shell"] = str(read_only.write_guarded_shell(self.order.scratch / "sh", allowed_commands))
        variables = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config, ensure_ascii=False),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_SERVER_USERNAME": "opencode",
            PASSWORD_VARIABLE: secrets.token_hex(16),
        }
        return StartCommand(
            ["opencode", "serve", "--hostname=127.0.0.1", "--port=0", "--mdns=false"], variables
        )

    def converse(self, agent: Popen[bytes]) -> None:
        """Send the prompt to a restricted session, and follow its events until the turn ends."""
        self._steps: set[str] = set()  # the ids of the model's messages
        self._reported_calls: set[str] = set()
        self._unfinished: set[str] = set()  # the texts of a step, until it calls a tool or comes to its end
        server = Server(agent)
        default_agent = next(filter(_is_selectable, server.ask("GET", "/agent")))  # the list has it first
        message = self._message_for(server, default_agent)
        session = self._open_session(server, self._permission_rules(default_agent["permission"]))
        events = server.events()
        self.report_started(session)
        server.ask("POST", f"/session/{session}/prompt_async", message)
        while not self.turn.ended:
            event = next(events)
            if value_at(event, "properties", "sessionID") == session:
                self._take_event(event["type"], event["properties"])

    def _message_for(self, server: Server, agent: Json) -> Json:
        """Build the prompt's message, with the peer's model or else the one that the window would use."""
        profile = self.order.profile
        provider, _, model = (profile.model or account.default_model(server, agent)).partition("/")
        message = {
            "agent": agent["name"],
            "model": {"providerID": provider, "modelID": model},
            "parts": [{"type": "text", "text": self.order.prompt}],
        }
        if profile.effort:
            message["variant"] = profile.effort
        return message

    def _permission_rules(self, agents_rules: list[Json]) -> list[Json]:
        """Build the session's permission rules. They come after all others, and the last match wins."""
        inherited = [*agents_rules, *_read_denials_of_project(self.order.folder)]
        rules = [_permission_rule("*", "*", "deny")]
        for tool in _READING_TOOLS:
            for rule in inherited:
                if fnmatchcase(tool, rule["permission"]):  # nobody is there to ask
                    rules.append(
                        _permission_rule(tool, rule["pattern"], rule["action"].replace("ask", "deny"))
                    )
        if copy_folder := self.order.copy_folder:
            rules.append(_permission_rule("external_directory", f"{copy_folder}/*", "allow"))
        if read_only.denies_files(inherited):
            rules.append(_permission_rule("grep", "*", "deny"))  # it prints lines of any file
        for pattern in read_only.command_patterns(self.order.profile.allow):
            rules.append(_permission_rule("bash", pattern, "allow"))
        return rules

    def _open_session(self, server: Server, rules: list[Json]) -> str:
        """Create or resume the session, confirm that it has these permission rules, and return its id."""
        if not self.order.resumes:
            session = server.ask("POST", "/session", {"title": "crossagent review", "permission": rules})
        else:
            try:
                session = server.ask("PATCH", f"/session/{self.order.resumes}", {"permission": rules})
            except ServerError as error:
                raise ConversationLost from error
        if session.get("permission", [])[-len(rules) :] != rules:
            raise TurnFailed(Note("not_restricted", "its session did not take crossagent's rules"))
        return str(session["id"])

    def _take_event(self, kind: str, event: Json) -> None:
        """Update the turn from one event of our session."""
        if kind == "message.updated" and event["info"]["role"] == "assistant":
            if not event["info"].get("summary"):
                self._steps.add(event["info"]["id"])
            self.turn.model = f"{event['info']['providerID']}/{event['info']['modelID']}"
        elif kind == "message.part.updated" and event["part"]["messageID"] in self._steps:
            self._take_part(event["part"])
        elif kind == "session.error" and value_at(event, "error", "name") != "ContextOverflowError":
            name = event["error"]["name"]
            details = event["error"].get("data") or {}
            raise TurnFailed(failure_of(details.get("message") or name, details.get("statusCode"), name))
        elif kind == "session.status" and event["status"]["type"] == "retry":
            self._take_retry(event["status"])
        elif kind == "session.status" and event["status"]["type"] == "idle":
            self.turn.ended = True

    def _take_retry(self, retry: Json) -> None:
        """Report a retry, or end the turn if the quota is spent. An `action` is an offer to buy more."""
        if retry.get("action") or (retry["attempt"] > 1 and reads_as_spent_quota(retry["message"])):
            raise TurnFailed(Note("out_of_quota", retry["message"]))
        self.report_retry(retry["message"], wait_seconds=retry["next"] / 1000 - time.time())

    def _take_part(self, part: Json) -> None:
        """Update the turn from one part of a model's message: a text, a tool call, or a step's edge."""
        if part["type"] == "tool" or part.get("reason") in ("stop", "length"):
            self._unfinished.clear()
        if command := command_in(part):
            self.turn.ran[part["id"]] = command
        if part["type"] == "step-start":  # an unfinished text is left only if the model's stream broke off
            while self._unfinished:
                del self.turn.messages[self._unfinished.pop()]
        elif part["type"] in ("text", "reasoning"):
            self.report_recovery()
            if part["type"] == "text":
                self._take_text(part)
        elif part["type"] == "tool" and part["state"]["input"] and part["id"] not in self._reported_calls:
            self._reported_calls.add(part["id"])
            self.report_activity(activity_of(part["tool"], part["state"]["input"], self.order.folder))
        elif part["type"] == "step-finish":
            tokens = part["tokens"]
            usage = Usage(
                input_tokens=tokens["input"] + sum(tokens["cache"].values()),
                output_tokens=tokens["output"] + tokens["reasoning"],
                cost_usd=part["cost"] or None,  # 0 where it knows no price
            )
            self.add_usage(usage)

    def _take_text(self, part: Json) -> None:
        """Record a text of the reply. A new one is unfinished until its step ends or calls a tool."""
        if part["id"] not in self.turn.messages:
            self._unfinished.add(part["id"])
        self.turn.messages[part["id"]] = part["text"]


def _is_selectable(agent: Json) -> bool:
    """Return whether a person can choose this agent in OpenCode's window."""
    return agent["mode"] != "subagent" and not agent.get("hidden")


def _permission_rule(tool: str, pattern: str, action: str) -> Json:
    return {"permission": tool, "pattern": pattern, "action": action}


def _plugins_of_project(folder: Path) -> Iterator[Path]:
    """Yield the project's plugin files, and its settings files that may name a plugin.

    One of OpenCode's two plugin loaders heeds neither `OPENCODE_DISABLE_PROJECT_CONFIG` nor `--pure`.
    """
    for kind in ("plugin", "plugins"):
        yield from folder.glob(f".opencode/{kind}/*.[jt]s")
    for path in filter(Path.is_file, map(folder.joinpath, PROJECT_FILES)):
        settings = read_settings(path)
        is_unreadable = not settings and b'"' in path.read_bytes()  # OpenCode may make sense of it
        if is_unreadable or settings.get("plugin") or settings.get("plugins"):
            yield path


def _read_denials_of_project(folder: Path) -> list[Json]:
    """Return the project's permission rules against reading files. They are kept, as they only restrict."""
    denials = []
    for name in PROJECT_FILES:
        setting = value_at(read_settings(folder / name), "permission", "read")
        if isinstance(setting, dict):  # a `*` there has exceptions, which we could not allow again
            actions = {pattern: action for pattern, action in setting.items() if pattern != "*"}
        else:
            actions = {"*": setting}
        for pattern, action in actions.items():
            if action in ("deny", "ask"):
                denials.append(_permission_rule("read", pattern, "deny"))
    return denials
