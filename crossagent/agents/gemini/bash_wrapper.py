"""Writes the `bash` that a contained Gemini CLI finds first on its PATH, and reads its exit codes.

The wrapper runs inside Gemini CLI's sandbox. It starts each command in the worktree, with the peer's
variables. It prints the exit code and ends with 0 itself: ACP reports no exit code, and Gemini CLI drops the
output of a failed command that mentions a read-only file system, as pytest does.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

from crossagent import environment
from crossagent.model.sandbox import Sandbox

NOT_CONTAINED = "crossagent: the sandbox does not hold, so the command was not run."
# bubblewrap leaves root its capabilities, with which a command could remove the masks.
WITHOUT_CAPABILITIES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")
_EXIT_LINE = re.compile(r"\[exit code (\d+)\]\s*\Z")
_SCRIPT = """#!{bash}
# A version manager may start Gemini CLI itself with bash.
[ "$GEMINI_CLI_IN_SHELL" ] || exec {bash} "$@"
if [ ! -c {masked_file} ] || [ -w {worktree} ] || [ "$(readlink /proc/self/ns/net)" = {network} ]; then
  echo {not_contained}
  exit 0
fi
[ "$PWD" = {tmp} ] && cd {worktree}
# Gemini CLI adds this trap, which would fail to write its file.
trap="trap 'jobs -p > \\"\\$_bgpids_file\\"' EXIT"
exec 2>&1 # with two streams, errors could arrive after the exit code
{runner} -c "${{2/"$trap"/}}"
printf '\\n[exit code %d]\\n' $?
"""


def write(path: Path, sandbox: Sandbox, masked_file: Path) -> None:
    """Write the wrapper. It runs nothing unless it finds `masked_file` masked, and the other limits too."""
    bash = _program("bash")
    runner = [_program("env"), "-i", *(f"{name}={value}" for name, value in sandbox.variables.items()), bash]
    if os.getuid() == 0:
        runner = [_program(WITHOUT_CAPABILITIES[0]), *WITHOUT_CAPABILITIES[1:], *runner]
    words = {
        "bash": bash,
        "masked_file": masked_file,
        "worktree": sandbox.worktree,
        "tmp": sandbox.tmp,
        "network": Path("/proc/self/ns/net").readlink(),
        "not_contained": NOT_CONTAINED,
    }
    quoted = {name: shlex.quote(str(word)) for name, word in words.items()}
    path.write_bytes(os.fsencode(_SCRIPT.format(runner=shlex.join(runner), **quoted)))
    path.chmod(0o700)


def exit_code(output: str) -> int | None:
    """Return the exit code at the end of a command's output, or None if it was stopped or cut short."""
    found = _EXIT_LINE.search(output)
    has_timed_out = output.startswith("Command was automatically cancelled")
    return int(found[1]) if found and not has_timed_out else None


def absolute_path_folders() -> list[str]:
    """Return the folders on the user's PATH but the relative ones, in which a peer could put a program."""
    return [name for name in environment.current().get("PATH", "").split(os.pathsep) if name.startswith("/")]


def _program(name: str) -> str:
    return shutil.which(name, path=os.pathsep.join(absolute_path_folders())) or name
