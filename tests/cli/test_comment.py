"""`crossagent comment` makes and edits a finding, but only by a person's own hand."""

import json
import subprocess

import pytest

from tests.cli.test_approve import at_terminal
from tests.rig.repository import Repo

pytestmark = pytest.mark.slow


def test_a_comment_is_made_edited_and_taken_back_only_at_a_terminal(tmp_path):
    repo = Repo.create(tmp_path / "my répo")
    repo.commit({"src/a [1].py": "one\ntwo\n"})
    repo.write("src/a [1].py", "one\nthree\n")
    made = at_terminal(repo, "crossagent comment 'a [1].py:2' 'Why three?' --json", "src")
    finding = json.loads(made.stdout)
    assert (finding["id"], finding["author"], finding["path"]) == ("f1", "you", "src/a [1].py")

    for words in (["dismiss", "f1"], ["comment", "f1", "Never mind."]):
        unattended = subprocess.run(
            ["crossagent", *words], cwd=repo.path, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert (unattended.returncode, "Only a person" in unattended.stderr) == (2, True)

    edited = at_terminal(repo, "crossagent comment f1 'Make it two.' && crossagent approve")
    assert "f1  open  comment  src/a [1].py:2  you  Make it two." in edited.stdout
    assert (edited.returncode, "take it back: crossagent dismiss f1" in edited.stdout) == (1, True)
    assert at_terminal(repo, "crossagent dismiss f1 && crossagent check").returncode == 0
