import shutil

import pytest


@pytest.fixture
def only(rig):
    """Cuts the rig's PATH down to a shell and the named programs, in a folder that it returns."""

    def restrict(*programs):
        folder = rig.root / "bin"
        folder.mkdir()
        for program in ("env", "sh", "bash", *programs):
            (folder / program).symlink_to(shutil.which(program))
        rig.tmux("set-environment", "-g", "PATH", str(folder))
        rig.env["PATH"] = str(folder)
        return folder

    return restrict
