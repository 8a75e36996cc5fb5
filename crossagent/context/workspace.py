"""Which worktree and repository a folder belongs to. It runs for every pane, so it starts no process."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workspace:
    worktree: Path  # outside git, the folder itself
    git_dir: Path | None = None
    common_dir: Path | None = None

    def branch(self) -> str | None:
        if self.git_dir is None:
            return None
        head = (self.git_dir / "HEAD").read_text(errors="replace").strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None


def locate(folder: Path) -> Workspace:
    folder = folder.resolve()
    for top in (folder, *folder.parents):
        git_dir = top / ".git"
        if git_dir.is_file():
            git_dir = (top / git_dir.read_text().removeprefix("gitdir:").strip()).resolve()
        if (git_dir / "HEAD").is_file():
            link = git_dir / "commondir"
            common_dir = (git_dir / link.read_text().strip()).resolve() if link.is_file() else git_dir
            return Workspace(top, git_dir, common_dir)
    return Workspace(folder)
