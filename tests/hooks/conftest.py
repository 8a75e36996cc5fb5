"""Gives the tests of hooks a repository, and the real hook managers."""

import os

import pytest

from tests.rig.hooks import MANAGERS_PATH, HookedRepo


@pytest.fixture
def hooked(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{MANAGERS_PATH}")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    return HookedRepo.create(tmp_path / "my répo")
