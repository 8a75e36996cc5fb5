"""Takes one run of an agent's hook to the core, and puts the core's words into that agent's form."""

from pathlib import Path

from crossagent import calling, pairing
from crossagent.agents.hooks import Hooks
from crossagent.agents.jsonl import Json
from crossagent.agents.known import AGENTS
from crossagent.agents.terminal.processes import Process, ancestors, own_process
from crossagent.transports.pane.discovery import recognise


def answer_to(agent_name: str, event: str, payload: Json) -> Json | None:
    """Return what the hook prints for this event, or None if it keeps quiet."""
    agent = AGENTS[agent_name]
    host = next((process for process in ancestors(own_process()) if recognise(process, AGENTS)), None)
    # One agent may run the hooks in another's settings, and has its own.
    if not agent.hooks or not host or not agent.recognises(host) or agent.is_headless(host):
        return None
    answer = _at_start if event == "start" else _at_turn_end
    return answer(agent_name, agent.hooks, host, payload)


def _at_start(agent_name: str, hooks: Hooks, host: Process, payload: Json) -> Json | None:
    conversation = hooks.new_conversation(host, payload)
    if not conversation:
        return None
    call = calling.as_hook(Path(payload["cwd"]), agent_name, conversation)
    text = pairing.reminders.at_conversation_start(call, conversation)
    return hooks.start_answer(text) if text else None


def _at_turn_end(agent_name: str, hooks: Hooks, host: Process, payload: Json) -> Json | None:
    turn = hooks.finished_turn(host, payload)
    if not turn:
        return None
    call = calling.as_hook(Path(payload["cwd"]), agent_name, turn.conversation)
    text = pairing.reminders.at_turn_end(call, turn)
    return hooks.turn_end_answer(text) if text else None
