import shutil

import pytest


@pytest.fixture
def only(rig):
    """Cuts the rig's PATH down to the system's programs and the named ones, in a folder that it returns."""

    def restrict(*programs):
        folder = rig.root / "bin"
        folder.mkdir()
        for program in ("env", "sh", "bash", "sleep", *programs):
            (folder / program).symlink_to(shutil.which(program))
        rig.env["PATH"] = str(folder)
        rig.tmux("set-environment", "-g", "PATH", str(folder))
        return folder

    return restrict
