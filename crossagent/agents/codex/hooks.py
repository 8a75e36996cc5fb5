"""Codex's `SessionStart` and `Stop` hooks. It runs a hook only once its hash is in `config.toml`."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from crossagent.agents.codex.app_server import query_config
from crossagent.agents.codex.settings import home
from crossagent.agents.hooks import PROGRAM, TIMEOUT_SECONDS, Hooks, hook_command, hook_setting
from crossagent.agents.jsonl import Json
from crossagent.agents.setting import Setting, marked_command
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.turn_writes import TurnWrites, last_turn, time_of
from crossagent.agents.user_files import read_settings
from crossagent.model.hook_events import FinishedTurn

_EVENTS = {"start": "SessionStart", "end": "Stop"}
_LABELS = {"SessionStart": "session_start", "Stop": "stop"}  # as the record of trust spells them
# `exec` and `wait` run a script in code mode.
_RUNNING_TOOLS = ("exec_command", "write_stdin", "shell_command", "exec", "wait", "wait_agent")
_OWN_SERVERS = ("mcp__crossagent", "mcp__codex_tui")
_START_LAG_SECONDS = 1  # Codex takes the time of a command's start only once it has run for a moment


class CodexHooks(Hooks):
    def settings(self) -> Sequence[Setting]:
        """Return the hooks, and the trust in exactly these, which the user gives by agreeing to them."""
        path = _hooks_file()
        settings = []
        for event, name in _EVENTS.items():
            hook = {"type": "command", "command": hook_command("codex", event), "timeout": TIMEOUT_SECONDS}
            settings += [hook_setting(path, name, hook), *_trust(path, name, hook)]
        return settings

    def obstacles(self, folder: Path) -> list[str]:
        ours = _ours(query_config(folder, []))
        if not ours:
            return [
                f"Codex does not load {_hooks_file()}: look for an error in it, "
                "for `features.hooks = false`, or for an administrator's `allow_managed_hooks_only`."
            ]
        if not all(hook["enabled"] for hook in ours):
            return ["They are turned off: turn them on with /hooks in Codex."]
        if any(hook["trustStatus"] != "trusted" for hook in ours):
            return ["Codex does not trust them: review them with /hooks in Codex."]
        return []

    def finished_turn(self, process: Process, payload: Json) -> FinishedTurn | None:
        records = last_turn(Path(payload["transcript_path"]), _is_start)
        if not records:
            return None
        writes = TurnWrites(payload["cwd"])
        writes.take_all(records, _take)
        return writes.as_turn(payload["session_id"], time_of(records[0]), payload["stop_hook_active"])


def overrides_for_peer(reported: Json) -> Json:
    """Return the overrides that turn our hooks off in a peer, given the config that Codex has reported.

    It would still ask about a hook that is off, unless it has that hook's hash.
    """
    states = {
        hook["key"]: {"enabled": False, "trusted_hash": hook["currentHash"]} for hook in _ours(reported)
    }
    return {"hooks.state": states} if states else {}


def _ours(reported: Json) -> list[Json]:
    """Return crossagent's hooks among those that Codex has loaded."""
    hooks = reported.get("hooks", [])
    return [hook for hook in hooks if hook["source"] == "user" and PROGRAM in (hook.get("command") or "")]


def _hooks_file() -> Path:
    """Return the file that has our hooks, or else the user's. Codex warns at each start if two have any.

    The path is the one that Codex knows it by, which follows links only in `CODEX_HOME`.
    """
    folder = home(own_process())
    folder = folder.resolve() if own_process().variable("CODEX_HOME") else folder
    hooks = {path: _hooks_in(path) for path in (folder / "hooks.json", folder / "config.toml")}
    with_ours = [path for path in hooks if marked_command(hooks[path], PROGRAM)]
    with_any = [path for path in hooks if hooks[path]]
    return [*with_ours, *with_any, *hooks][0]


def _hooks_in(path: Path) -> Json:
    """Return the groups of hooks that a file has, by their event."""
    table = read_settings(path).get("hooks")
    members = table.items() if isinstance(table, dict) else ()
    return {event: groups for event, groups in members if groups and isinstance(groups, list)}


def _trust(path: Path, event: str, hook: Json) -> Iterator[Setting]:
    """Yield what Codex would save on trusting our hook, unless the user has edited that hook.

    It knows a hook by its file, its event, the index of its group and its index in that group.
    """
    groups = _hooks_in(path).get(event, [])
    place = f"{len(groups)}:0"
    match marked_command(groups, PROGRAM):
        case (int(group), "hooks", int(index), "command"):
            installed = groups[group]["hooks"][index] | {"command": hook["command"]}
            if installed != hook or "matcher" in groups[group]:
                return
            place = f"{group}:{index}"
    identity = {"event_name": _LABELS[event], "hooks": [hook | {"async": False}]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    keys = ("hooks", "state", f"{path}:{_LABELS[event]}:{place}", "trusted_hash")
    yield Setting(path.with_name("config.toml"), keys, f"sha256:{digest}")


def _is_start(record: Json) -> bool:
    return bool(record["payload"]["type"] == "task_started")


def _take(record: Json, writes: TurnWrites) -> None:
    event = record["payload"]
    if event["type"] in ("function_call", "custom_tool_call"):
        server = event.get("namespace") or event["name"]
        is_mcp = server.startswith("mcp__") and not server.startswith(_OWN_SERVERS)
        if is_mcp or event["name"] in _RUNNING_TOOLS:
            writes.begin(event["call_id"], time_of(record))
        elif event["name"] == "spawn_agent":  # the call returns at once, and the subagent works on
            writes.begin("subagents", time_of(record))
    elif event["type"] in ("function_call_output", "custom_tool_call_output"):
        writes.end(event["call_id"], time_of(record))
    elif event["type"] == "item_completed":
        item = event["item"]
        if item["type"] == "CommandExecution":
            writes.delay(item["id"], event["started_at_ms"] / 1000 - _START_LAG_SECONDS)
            writes.end(item["id"], time_of(record))  # for a long command, that is after the call's result
        elif item["type"] == "FileChange" and item["status"] == "completed":
            moved_to = [change.get("move_path") for change in item["changes"].values()]
            writes.edit(item["id"], [*item["changes"], *filter(None, moved_to)])
