"""Qwen Code on the rig. It has no module, so it stands for any agent that is reached by a `command` line."""

import json
from typing import Any

from tests.rig import opencode
from tests.rig.wire import Ask, Call, Http, Script

COMMAND = ["qwen", "--acp"]
READY = "Type your message"


def configure(rig, url: str, mcp: dict[str, list[str]]) -> dict[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "memory": {"enableManagedAutoMemory": False},
        "ui": {"enableFollowupSuggestions": False},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    (rig.home / ".qwen").mkdir(exist_ok=True)
    (rig.home / ".qwen/settings.json").write_text(json.dumps(settings))
    return {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "scripted"}


def serve(http: Http, body: dict[str, Any], script: Script) -> None:
    """OpenCode's wire format, with another name for the shell."""

    def in_its_words(ask: Ask):
        step = script(ask)
        is_shell = isinstance(step, Call) and step.name == "shell"
        return Call("run_shell_command", step.args, step.text) if is_shell else step

    opencode.serve(http, body, in_its_words)
