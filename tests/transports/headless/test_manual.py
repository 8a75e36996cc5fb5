"""The examples in doc/headless.md work."""

import re
import tomllib
from pathlib import Path

import pytest

from crossagent.config import Config
from tests.rig import review
from tests.rig.headless import put

PAGE = (Path(__file__).parents[3] / "doc/headless.md").read_text()


def test_the_config():
    config = Config.model_validate(tomllib.loads(re.search(r"```toml(.*?)```", PAGE, re.DOTALL)[1]))
    assert config.profile("qwen").command == ("qwen", "--acp")


@pytest.mark.agents
def test_the_ci_job(rig):
    discuss, check, *exports = re.findall(r"- run: (crossagent .*)", PAGE)
    rig.prepare("claude").will(review("AGREE", "Sound work.\n- [note] new.py:1 Unused."))
    put(rig.repo / "new.py", "added = 1\n")
    branch = "git update-ref refs/remotes/origin/main HEAD && git checkout -q --detach"
    rig.run("sh", "-c", f"{branch} && git add . && git commit -qm change")
    rig.only("git", "claude", "crossagent")
    rig.env |= {"BASE": "origin/main", "GITHUB_STEP_SUMMARY": str(rig.root / "summary"), "CI": "true"}
    rig.env["RUNNER_TEMP"] = str(rig.root)

    assert rig.run("sh", "-c", check, check=False).returncode == 1
    rig.run("sh", "-ec", "\n".join([discuss, check, *exports]))
    assert all("Unused." in (rig.root / f"findings.{name}").read_text() for name in ("rdjsonl", "sarif"))
    assert "Sound work." in (rig.root / "summary").read_text()
