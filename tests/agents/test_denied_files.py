"""An agent's absolute rules against reading are turned into globs that hold for a copy of the worktree."""

from pathlib import Path

import pytest

from crossagent.agents.denied_files import from_top


@pytest.mark.parametrize(
    ("pattern", "globs"),
    [
        ("/home/me/code/app/private/**", ["/private/**"]),
        ("~/code/*/users.txt", ["/users.txt"]),
        ("/**/secrets/*", ["/**/secrets/*"]),
        ("/home/me/code/other/users.txt", []),
        ("~/code", []),
        ("/home/**", []),
    ],
)
def test_a_pattern_covers_only_what_it_names_inside_the_worktree(monkeypatch, pattern, globs):
    monkeypatch.setenv("HOME", "/home/me")
    assert from_top(Path("/home/me/code/app"), pattern) == globs
