"""pi on the rig, as an agent that has no module. It speaks the same wire format as OpenCode."""

import json

from tests.rig.opencode import serve

__all__ = ["READY", "configure", "serve"]

READY = "scripted"  # the model's name, in the footer


def configure(rig, url: str, mcp: dict[str, list[str]]) -> dict[str, str]:
    provider = {
        "baseUrl": f"{url}/v1",
        "api": "openai-completions",
        "apiKey": "dummy",
        "models": [{"id": "scripted", "contextWindow": 1_000_000}],
    }
    folder = rig.home / ".pi/agent"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "models.json").write_text(json.dumps({"providers": {"rig": provider}}))
    (folder / "settings.json").write_text(json.dumps({"defaultProvider": "rig", "defaultModel": "scripted"}))
    return {"PI_OFFLINE": "1"}
