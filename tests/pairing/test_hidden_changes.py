"""An agreement does not cover what the peer could not see. The human's approval does."""

import pytest

from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import survey
from crossagent.pairing.check import check
from crossagent.pairing.vouching import approve_change
from tests.changes.test_hidden import CODE, FIRST, IMAGE, SECOND, use_filter
from tests.rig.repository import Repo, numbered


def refused(room, diff=True):
    return [file.path for file in check(room.call(), diff).uncovered]


def approve(room, repo, *paths):
    approve_change(room.call(), survey(resolve_scope(repo.workspace, True)), paths)


def payment(iban, last_line=""):
    return f'iban = "{iban}"\n{numbered(20)}{last_line}'


def add_env_file(repo):
    repo.write(".env", "A=1\n")
    return ".env"


def change_iban(repo):
    repo.commit({"pay.py": payment(FIRST)})
    repo.write("pay.py", payment(SECOND, "visible()\n"))
    return "pay.py"


def move_submodule(repo):
    library = Repo.create(repo.path / "lib")
    library.commit({"a": "1\n"})
    repo.commit()
    library.commit({"a": "2\n"})
    return "lib"


def add_filtered_text(repo):
    use_filter(repo, "vault", "base64")
    repo.write("kept/notes", CODE)
    return "kept/notes"


def add_large_generated_file(repo):
    repo.write("big.min.js", CODE * 2000)
    return "big.min.js"


@pytest.mark.parametrize(
    "make_change", [add_env_file, change_iban, move_submodule, add_filtered_text, add_large_generated_file]
)
def test_what_the_peer_could_not_see_needs_the_humans_approval(room, repo, make_change):
    path = make_change(repo)
    for name, content in {"seen.py": CODE, "uv.lock": "1\n", "logo": IMAGE}.items():
        repo.write(name, content)
    assert "`crossagent approve`" in str(room.discuss(diff=True).warnings)
    room.discuss("Once more.", diff=True, whole=True)
    result = check(room.call())
    assert [file.path for file in result.uncovered] == [path] and "crossagent approve" in result.next
    assert [file.path for file in result.unseen] == ["logo", "uv.lock"]
    approve(room, repo, path)
    repo.git("add", "-A")
    assert check(room.call(), "staged").passed


@pytest.mark.parametrize("asked", [{"diff": True}, {"refs": ["pay.py"]}])
def test_a_masked_value_that_changes_after_an_agreement_needs_approval(room, repo, asked):
    repo.write("pay.py", payment(FIRST))
    room.discuss(diff=True)
    assert not refused(room)
    repo.write("pay.py", payment(SECOND))
    room.discuss("Again.", **asked)
    assert refused(room) == ["pay.py"]


def test_an_approved_masked_value_is_not_asked_about_again(room, repo):
    change_iban(repo)
    room.discuss(diff=True)
    approve(room, repo, "pay.py")
    repo.write("pay.py", payment(SECOND, "visible()\nmore()\n"))
    assert "approve" not in str(room.discuss("More.", diff=True).warnings)
    assert not refused(room)


def test_a_later_visible_edit_does_not_take_a_hidden_one_along(room, repo):
    change_iban(repo)
    room.discuss(diff=True)
    repo.write("pay.py", payment(SECOND, "visible()\nmore()\n"))
    room.discuss("More.", diff=True)
    assert refused(room) == ["pay.py"]
