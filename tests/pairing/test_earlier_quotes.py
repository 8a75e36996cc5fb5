"""A later round sends the lines of an earlier ref or selection as they are now."""

import secrets

import pytest

from crossagent import pairing
from crossagent.editor.selections import read_buffers, read_selection
from tests.editor.scene import APP, selection_in
from tests.rig.memory import Steps
from tests.rig.model import review
from tests.rig.wire import Fail

GROWN = "# new\n" * 20 + APP.replace("    return result\n", "    check(result)\n    return round(result)\n")
WITHOUT_TOTAL = APP[: APP.index("def total")] + APP[APP.index("def migrate") :]


@pytest.fixture(autouse=True)
def _app(repo, peer):
    repo.commit({"app.py": APP})
    peer.script = lambda _: review("ADJUST", "Not yet.")


def lines_of(room, name, text, line, end_line, **more):
    """Return the selection that Neovim makes of these lines in a buffer."""
    chosen = "\n".join(text.split("\n")[line - 1 : end_line])
    fields = {"line": line, "end_line": end_line, "text": chosen, "unsaved": False} | more
    return read_selection(room.call(), selection_in(name, text.removesuffix("\n")) | fields).selection


@pytest.fixture(params=["ref", "selection"])
def topic(request, room, repo):
    """Begin a topic on the function `total`."""
    if request.param == "ref":
        return room.discuss(refs=["app.py:4-8"]).topic
    return room.discuss(selection=lines_of(room, str(repo.path / "app.py"), APP, 4, 8)).topic


def test_round_two_sends_the_lines_as_they_are_now(room, repo, peer, topic):
    repo.write("app.py", GROWN)
    assert not room.discuss("Fixed.", topic=topic).warnings
    assert "app.py:24-29" in peer.asks[-1].text
    assert "24| def total(prices):" in peer.asks[-1].text
    assert "29|     return round(result)" in peer.asks[-1].text

    repo.write(
        "app.py", APP.replace(APP[APP.index("    result = 0") : APP.index("\n\n\ndef mig")], "    pass")
    )
    room.discuss("Again.", topic=topic)
    assert "app.py:4-5" in peer.asks[-1].text


def test_unchanged_lines_go_only_to_a_peer_that_has_forgotten_them(room, peer, topic):
    room.discuss("Why?", topic=topic)
    assert "def total" not in peer.asks[-1].text
    peer.clear()
    room.discuss("And?", topic=topic)
    assert peer.asks[-1].text.count("def total") == 1


def test_peer_and_driver_hear_that_the_lines_are_gone_until_they_are_back(room, repo, peer, topic):
    repo.write("app.py", WITHOUT_TOTAL)
    [warning] = room.discuss("Removed.", topic=topic).warnings
    assert "app.py:4-8 are gone" in warning
    assert "these lines are gone" in peer.asks[-1].text
    assert "def migrate" not in peer.asks[-1].text

    repo.write("app.py", GROWN)
    assert not room.discuss("Back.", topic=topic).warnings
    assert "return round(result)" in peer.asks[-1].text


def test_a_deleted_file_is_reported(room, repo, peer):
    topic = room.discuss(refs=["app.py"]).topic
    (repo.path / "app.py").unlink()
    [warning] = room.discuss("Removed.", topic=topic).warnings
    assert "app.py are gone" in warning
    assert "these lines are gone" in peer.asks[-1].text


def test_a_secret_that_was_added_is_masked_and_not_stored(room, repo, peer, topic):
    token = "ghp_" + secrets.token_hex(18)
    repo.write("app.py", APP.replace("= 0\n", f"= 0\n    token = '{token}'\n"))
    second = room.discuss("Fixed.", topic=topic)
    assert "token = '[REDACTED" in peer.asks[-1].text
    assert token not in peer.asks[-1].text + repr(room.store.attachments(second.id))


def test_an_agreement_on_followed_lines_goes_stale_with_them(room, repo, topic):
    repo.write("app.py", GROWN)
    room.discuss("Fixed.", topic=topic)
    repo.write("app.py", APP)
    assert room.wait().stale


def test_a_part_of_a_line_stays_a_part_while_the_line_is_unchanged(room, repo, peer):
    part = lines_of(room, str(repo.path / "app.py"), APP, 12, 12, whole_lines=False).model_copy(
        update={"text": "ALTER TABLE"}
    )
    topic = room.discuss(selection=part).topic
    repo.write("app.py", GROWN)
    room.discuss("And now?", topic=topic)
    assert "ALTER TABLE" in peer.asks[-1].text
    assert "DROP COLUMN" not in peer.asks[-1].text


def test_a_buffer_that_is_no_file_is_never_read_from_the_disk(room, repo, peer):
    name = f"fugitive://{repo.path}/.git//0/app.py"
    topic = room.discuss(selection=lines_of(room, name, APP, 4, 8)).topic
    repo.write("app.py", GROWN)
    [warning] = room.discuss("From a shell.", topic=topic).warnings
    assert "only as it was in an earlier round" in warning
    assert "round(result)" not in peer.asks[-1].text

    buffers = read_buffers(room.call(), [selection_in(name, APP.replace("= 0", "= 0.0"))])
    assert not room.discuss("From Neovim.", topic=topic, buffers=buffers).warnings
    assert "result = 0.0" in peer.asks[-1].text


def test_the_withheld_lines_of_a_saved_patch_stay_masked(room, repo, peer):
    patch = "--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-HOST=old.example\n+HOST=inner.example\n"
    repo.write("fix.patch", patch)
    name = str(repo.path / "fix.patch")
    topic = room.discuss(selection=lines_of(room, name, patch, 1, 5)).topic
    room.discuss("From a shell.", topic=topic)
    room.discuss("From Neovim.", topic=topic, buffers=read_buffers(room.call(), [selection_in(name, patch)]))
    assert len(peer.asks) == 3
    assert not any("inner.example" in ask.text for ask in peer.asks)


def test_a_new_selection_replaces_the_earlier_one_of_its_file(room, repo, peer):
    name = str(repo.path / "app.py")
    topic = room.discuss(selection=lines_of(room, name, APP, 4, 8)).topic
    repo.write("app.py", GROWN)
    room.discuss("This one.", topic=topic, selection=lines_of(room, name, GROWN, 32, 34))
    assert "def migrate" in peer.asks[-1].text
    assert "def total" not in peer.asks[-1].text


def test_a_retry_follows_the_lines_of_a_ref(room, repo, peer):
    peer.will(Fail(500))
    failed = room.discuss(refs=["app.py:4-8"])
    repo.write("app.py", GROWN)
    pairing.retry.retry(room.call(), failed.id, Steps())
    assert "app.py:24-29" in peer.asks[-1].text
    assert "app.py:4-8" not in peer.asks[-1].text


def test_a_file_that_only_the_editor_can_decode_is_not_called_gone(room, repo, peer):
    repo.write("app.py", APP.encode("utf-16"))
    name = str(repo.path / "app.py")
    topic = room.discuss(selection=lines_of(room, name, APP, 4, 8)).topic
    [warning] = room.discuss("From a shell.", topic=topic).warnings
    assert "only as it was in an earlier round" in warning

    buffers = read_buffers(room.call(), [selection_in(name, GROWN, unsaved=False, encoding="utf-16le")])
    room.discuss("From Neovim.", topic=topic, buffers=buffers)
    assert "return round(result)" in peer.asks[-1].text
