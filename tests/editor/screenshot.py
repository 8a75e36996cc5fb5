"""The README's picture: a model-written review, half worked through."""

import sys

from tests.editor import journey
from tests.editor.driver import Editor
from tests.editor.picture import portrait
from tests.reviews import lay_out
from tests.rig import Rig

LOOK = "set termguicolors number numberwidth=3 background=dark nowrap"


def main(target):
    with Rig() as rig:
        recorded, agents = lay_out("renewal", rig.repo), [rig.start("claude") for _ in range(2)]
        with Editor(rig, files=[journey.FILE], size=(184, 44)) as nvim:
            nvim.keys(f":{LOOK}<CR>")
            next(step for step in journey.steps(nvim, *agents, recorded) if step == "handed")
            nvim.keys("[[[[gg]]")
            portrait(nvim).quantize(96).save(target, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
