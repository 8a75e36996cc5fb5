"""Keeps the files beside the store that `crossagent.hook_markers` describes."""

from pathlib import Path

from crossagent.errors import CrossagentError
from crossagent.hook_markers import AUTO, DISCUSSED


class Markers:
    """The marker files of one store."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def is_auto(self) -> bool:
        return (self._folder / AUTO).exists()

    def set_auto(self, is_on: bool) -> None:
        self._set(AUTO, is_on)

    def set_discussed(self, has_discussed: bool) -> None:
        self._set(DISCUSSED, has_discussed)

    def _set(self, name: str, exists: bool) -> None:
        try:
            if exists:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                (self._folder / name).touch()
            else:
                (self._folder / name).unlink(missing_ok=True)
        except OSError as error:
            raise CrossagentError(
                f"Cannot write in {self._folder}: {error.strerror}. "
                "Check that the disk has space and that you may write there."
            ) from error
