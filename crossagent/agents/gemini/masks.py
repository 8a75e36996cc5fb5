"""Has Gemini CLI's sandbox mask files, folders and sockets anywhere on the machine.

No setting lists such paths. But it masks the target of each link that leads out of its workspace.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from crossagent import environment
from crossagent.debug import passed_over

# Gemini CLI would also mount over the link itself, which bubblewrap may refuse. It leaves out a link that the
# system cannot follow, while it still finds the target, as it drops `NAME/..` without looking.
_DETOUR = "/crossagent-nowhere/.."
# It masks such files by itself, down to three levels below a folder that it includes.
_ENV_FILES = (".env", ".env.*", "*/.env", "*/.env.*")


def mask(paths: Iterable[Path], links: Path, included: list[Path]) -> None:
    """Make a link to each path in `links`, a new folder in the workspace. `included` must stay readable."""
    links.mkdir()
    unique = {*paths}
    outermost = sorted(path for path in unique if unique.isdisjoint(path.parents))
    targets = [target for path in outermost for target in _around_mounts(path, included)]
    for number, target in enumerate(targets):
        (links / str(number)).symlink_to(f"{target}{_DETOUR}")


def is_masked(path: Path, links: Path) -> bool:
    """Return whether a path with no link in it is one that `mask` was given, or lies in one."""
    targets = (str(link.readlink()).removesuffix(_DETOUR) for link in links.iterdir())
    return any(path.is_relative_to(target) for target in targets)


def outside_sockets() -> list[Path]:
    """List the machine's unix sockets, and the folders in which the user's next ones will be.

    A read-only mount does not stop a connection, and tmux, Docker or systemd would run any command.
    """
    variables = environment.current()
    names = [variables.get("XDG_RUNTIME_DIR", ""), f"/run/user/{os.getuid()}"]
    names.append(f"{variables.get('TMUX_TMPDIR') or '/tmp'}/tmux-{os.getuid()}")
    folders = [Path(name).resolve() for name in names if name.startswith("/")]
    with Path("/proc/net/unix").open(errors="surrogateescape") as table:
        bound = {line[line.index(" /") + 1 :].rstrip("\n") for line in table if " /" in line}
    # That table lacks the sockets of other network namespaces, such as Docker's inside a container.
    in_run = (os.path.join(folder, name) for folder, name in _top_of_run())  # noqa: PTH118
    return [*folders, *(Path(name).resolve() for name in (*bound, *in_run) if _is_socket(name))]


def _top_of_run() -> Iterator[tuple[str, str]]:
    """Yield the folder and name of each file in /run and its folders. Disks are mounted further down."""
    for folder, folders, files in os.walk("/run"):
        if folder != "/run":
            folders.clear()
        yield from ((folder, name) for name in files)


def _is_socket(name: str) -> bool:
    with passed_over(OSError):
        return stat.S_ISSOCK(Path(name).stat().st_mode)
    return False


def _around_mounts(path: Path, included: list[Path]) -> Iterator[Path]:
    """Yield a path, or its entries if Gemini CLI mounts something in it. Under a mask that would fail."""
    holds_included = any(path in folder.parents for folder in included)
    is_searched = any(folder in path.parents[:2] for folder in included)
    if holds_included or (is_searched and any(any(path.glob(pattern)) for pattern in _ENV_FILES)):
        for entry in path.iterdir():
            if not entry.is_symlink() and entry not in included:
                yield from _around_mounts(entry, included)
    else:
        yield path
