"""A repository with a formatter in its commit hook, run by hand or by a real hook manager."""

import os
import platform
import shlex
import subprocess
from pathlib import Path

from crossagent import pairing
from crossagent.hooks import installing
from crossagent.hooks.state import gate_state
from tests.rig.memory import Room
from tests.rig.repository import Repo, numbered

MANAGERS = ("plain", "pre-commit", "husky", "lefthook")
_TOOLS = Path(__file__).parents[2] / ".tools"
_NPM = _TOOLS / "hook-managers/node_modules"
_LEFTHOOK = _NPM / f"lefthook-linux-{'x64' if platform.machine() == 'x86_64' else 'arm64'}/bin"
MANAGERS_PATH = os.pathsep.join(map(str, (_LEFTHOOK, _NPM / ".bin", _TOOLS / "pre-commit/bin")))

# The formatter renames a word, so that no rule on white space could pass its output.
FORMATTER = '#!/bin/sh\nsed -i s/ugly/pretty/ "$@"\n'
FORMAT_AND_ADD = """\
for file in $(git diff --cached --name-only --diff-filter=d -- '*.py'); do
  ./format "$file"
  git add "$file"
done
"""
PRE_COMMIT_CONFIG = """\
repos:
  # Formatters
  - repo: local
    hooks:
      - {id: format, name: format, entry: ./format, language: system, files: '[.]py$'}

default_stages: [pre-commit]
"""
LEFTHOOK_CONFIG = """\
# Formatters
pre-commit:
  parallel: true
  commands:
    format: {glob: '*.py', run: './format {staged_files}', stage_fixed: true}
    lint: {run: 'true'}
"""


def text(**lines):
    """Return twenty numbered lines, of which some are replaced: `text(at2="new")`."""
    content = numbered(20)
    for name, line in lines.items():
        content = content.replace(f"line {name.removeprefix('at')}\n", f"{line}\n")
    return content


def write_script(file, script):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(script)
    file.chmod(0o755)


class HookedRepo(Repo):
    """A repository that has a.py, b.py and the formatter on main, and a peer in memory."""

    @classmethod
    def create(cls, path):
        repo = super().create(path)
        repo.git("config", "user.name", "Test")
        repo.git("config", "user.email", "test@example.com")
        write_script(path / "format", FORMATTER)
        repo.commit({"a.py": text(), "b.py": text()})
        repo.room = Room(path)
        return repo

    def run(self, command):
        """Run a command line, and return its result with all that it printed in `stdout`."""
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(shlex.split(command), cwd=self.path, stdin=subprocess.DEVNULL, **output)

    def passes(self, command):
        done = self.run(command)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def fails(self, command):
        done = self.run(command)
        assert done.returncode != 0, done.stdout
        return done.stdout

    def hook(self, script, name="pre-commit"):
        """Write a plain shell hook."""
        write_script(self.path / ".git/hooks" / name, f"#!/bin/sh\n{script}\n")

    def use(self, manager):
        """Have the manager run the formatter before each commit."""
        if manager == "plain":
            self.hook(FORMAT_AND_ADD)
        elif manager == "pre-commit":
            self.write(".pre-commit-config.yaml", PRE_COMMIT_CONFIG)
            self.passes("pre-commit install")
        elif manager == "husky":
            self.write(".husky/pre-commit", "lint-staged\n")
            self.write(".lintstagedrc.json", '{"*.py": "./format"}\n')
            self.passes("husky")
        else:
            self.write("lefthook.yml", LEFTHOOK_CONFIG)
            self.passes("lefthook install")
        self.commit_unchecked()

    def install(self, at_push=False):
        """Install the gate, follow its instructions, and commit what it changed. Return what it said."""
        said = "\n".join(installing.install(self.workspace, at_push)[0])
        if "`lefthook install`" in said:
            self.passes("lefthook install")
        if self.git("status", "--porcelain"):
            self.commit_unchecked()
        return said

    def uninstall(self):
        return "\n".join(installing.uninstall(self.workspace))

    def commit_unchecked(self, files=None):
        for name, content in (files or {}).items():
            self.write(name, content)
        self.git("add", "-A")
        self.git("commit", "-qm", "work", "--no-verify", "--allow-empty")

    def agree(self, files=None, diff=True):
        """Write these files, and have the peer agree to the change."""
        for name, content in (files or {}).items():
            self.write(name, content)
        assert self.room.discuss(diff=diff).verdict == "AGREE"

    def uncovered(self, diff=True):
        return [file.path for file in pairing.check.check(self.room.call(), diff).uncovered]

    def add_remote(self):
        """Add an empty bare repository as origin."""
        remote = self.path.with_name("origin.git")
        self.git("init", "-q", "--bare", "--template=", str(remote))
        self.git("remote", "add", "origin", str(remote))

    @property
    def gate(self):
        return gate_state(self.workspace)
