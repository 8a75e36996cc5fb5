"""Records what `setup` has changed, so that `--undo` takes out that and nothing else."""

import contextlib
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from crossagent.errors import CrossagentError
from crossagent.install import files
from crossagent.install.config_file import SettingChange


def journal_path() -> Path:
    return Path.home() / ".local/state/crossagent/setup.json"


class Journal(BaseModel):
    changes: dict[Path, list[SettingChange]] = {}
    skills: dict[Path, str] = {}  # the digest of each copy
    files: dict[Path, str] = {}  # the same for other files that it wrote whole
    links: dict[Path, Path] = {}
    created: set[Path] = set()  # files and folders that did not exist

    @classmethod
    def load(cls) -> Self:
        path = journal_path()
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValidationError) as error:
            raise CrossagentError(
                f"Cannot read {path}, the record of what setup changed. "
                "Remove it; --undo will then leave the earlier changes in place."
            ) from error

    def save_before_writing(self, path: Path) -> None:
        """Save the journal before `path` is written, so that `--undo` knows of the change after a crash."""
        for target in (path, journal_path().parent):
            self.created |= {missing for missing in (target, *target.parents) if not missing.exists()}
        files.write(journal_path(), self.model_dump_json().encode())

    def close(self) -> None:
        """Finish an undo: save what could not be undone, else remove the journal and the folders it made."""
        if self.changes or self.skills or self.files or self.links:
            files.write(journal_path(), self.model_dump_json().encode())
            return
        journal_path().unlink(missing_ok=True)
        for folder in sorted(self.created, reverse=True):
            with contextlib.suppress(OSError):  # it has come to hold other files
                folder.rmdir()
