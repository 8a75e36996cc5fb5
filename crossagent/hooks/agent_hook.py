"""The program that an agent runs as a conversation starts and as a turn ends.

Usage: python -EP -m crossagent.hooks.agent_hook AGENT start|end, with the agent's JSON as input.

It runs in every repository, and most of them do not pair. So until it has found a store that may have
something to say, it loads next to nothing and runs no git.
"""

import json
import os
import sys

from crossagent import hook_markers

_PEER_VARIABLES = (hook_markers.PEER_VARIABLE, "CROSSAGENT_RUN")  # in a pane, and with none
LIMIT_SECONDS = 15


def main(agent: str, event: str) -> None:
    """Print the hook's answer, if it has one."""
    payload = json.loads(sys.stdin.buffer.read())
    if any(map(os.environ.get, _PEER_VARIABLES)):
        return
    may_speak = hook_markers.may_speak_at_start if event == "start" else hook_markers.may_speak_at_turn_end
    store = _store_folder(payload["cwd"])
    if not store or not may_speak(store):
        return
    _give_up_after(LIMIT_SECONDS)
    from crossagent.hooks.agent_answer import answer_to

    if answer := answer_to(agent, event, payload):
        print(json.dumps(answer), flush=True)


def _store_folder(folder: str) -> str | None:
    """Return where the nearest repository at or above a folder would keep its store."""
    folder = os.path.realpath(folder)
    while True:
        git_dir = os.path.join(folder, ".git")
        git_dir = _path_in(git_dir, b"gitdir: ") or git_dir
        if os.path.exists(os.path.join(git_dir, "HEAD")):
            return os.path.join(_path_in(os.path.join(git_dir, "commondir")) or git_dir, "crossagent")
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def _path_in(pointer: str, label: bytes = b"") -> str | None:
    """Return the path that one of git's pointer files holds after its label, or None if it is no file."""
    if not os.path.isfile(pointer):
        return None
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.read().removeprefix(label).rstrip(b"\r\n"))
    return os.path.join(os.path.dirname(pointer), target)


def _give_up_after(seconds: float) -> None:
    """End this process in silence after a time, as an agent reports a hook that it has had to stop."""
    import threading

    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
