"""What the peer cannot see is marked as hidden, so that its agreement does not cover it."""

import hashlib
import os
import random
import shutil

import pytest

from crossagent.changes.gathering import gather
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import survey
from crossagent.config import Config
from tests.redaction import samples
from tests.rig.repository import Repo, numbered, said

CODE = "def pay(amount):\n    return bank.send(amount)\n"
IMAGE = b"\x89PNG\r\n\x1a\n\0\0" + random.Random(0).randbytes(3000)
FIRST = "DE89" + "370400440532013000"
SECOND = "GB82" + "WEST12345698765432"
INSIDE_MASKS = "a change inside masks"
BEHIND_FILTER = "text behind a clean filter"
SCOPES = pytest.mark.parametrize("diff", [True, "staged", "HEAD^!"])
LFS_CLEAN = """file=$(mktemp); cat >$file
printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %s\\n' \
$(sha256sum <$file | cut -c-64) $(wc -c <$file); rm $file"""


def review(repo, diff=True, config=None):
    """Stage or commit the work as `diff` needs, and return all that a request for it gathers."""
    if diff == "staged":
        repo.git("add", "-A")
    elif diff == "HEAD^!":
        repo.commit()
    change = survey(resolve_scope(repo.workspace, diff))
    return gather(repo.workspace, Config(**config or {}), cwd=repo.path, change=change)


def hidden(gathered):
    return {version.path: version.hidden for version in gathered.snapshot.versions if version.hidden}


def sent(gathered):
    return "\n".join(f"{attachment.title}\n{attachment.text}" for attachment in gathered.attachments)


def write(repo, files):
    for name, content in files.items():
        repo.write(name, content)


@SCOPES
def test_a_withheld_file_is_hidden_only_if_it_has_new_content(repo, diff):
    repo.commit({"a/.env": "A=1\n", "b/.env": "B=2\n", "c/.env": "C=3\n", "d/.env": "D=4\n"})
    write(repo, {"a/.env": "A=5\n", "new/.env": "E=6\n", "store.p12": IMAGE})
    (repo.path / "b/.env").unlink()
    (repo.path / "c/.env").rename(repo.path / "c/.env.local")
    (repo.path / "d/.env").chmod(0o755)
    gathered = review(repo, diff)
    assert hidden(gathered) == dict.fromkeys(["a/.env", "new/.env", "store.p12"], "withheld")
    assert "its mode is now 100755" in sent(gathered)
    assert "a/.env (withheld)" in said(gathered)[-1] and "`crossagent approve`" in said(gathered)[-1]


def test_source_files_and_workflows_are_sent_masked_whatever_their_names(repo):
    names = ["src/.env.ts", ".github/workflows/secrets.yml", "id_rsa_test.go", "tools/.ssh/setup.sh"]
    write(repo, dict.fromkeys(names, f"deploy({samples.token()})\n"))
    gathered = review(repo)
    assert sent(gathered).count("+deploy([REDACTED:github-token])") == len(names) and not hidden(gathered)
    assert hidden(review(repo, config={"redact": {"paths": ["src"]}})) == {"src/.env.ts": "withheld"}


KEY = samples.key_lines()
OTHER_KEY = [line[::-1] for line in KEY[:-1]] + KEY[-1:]
SCRIPT = "kind: Secret\nstringData:\n  run.sh: |\n    start\n    stop\n"
CHANGED_INSIDE_MASKS = {
    "another value": ('iban = "§1"\n', 'iban = "§2"\n'),
    "among visible changes": ('a = 1\niban = "§1"\nb = 1\n', 'a = 2\niban = "§2"\nb = 2\n'),
    "with a new name": ('iban = "§1"\n', 'ACCOUNT = (\n    "§2"\n)\n'),
    "the second on its line": ('pay("§1", "§1")\n', 'pay("§1", "§2")\n'),
    "swapped in a line": ('pay("§1", "§2")\n', 'pay("§2", "§1")\n'),
    "swapped and indented": ('a = "§1"\nb = "§2"\n', '  a = "§2"\n  b = "§1"\n'),
    "swapped far apart": (f"to: §1\n{numbered(20)}to: §2\n", f"to: §2\n{numbered(20)}to: §1\n"),
    "moved": (f'iban = "§1"\n{numbered(20)}', f'{numbered(20)}iban = "§2"\n'),
    "another kind": ('to = "§1"\n', f'to = "{samples.token()}"\n'),
    "the mask itself was saved": ('iban = "§1"\nb = "§1"\n', 'iban = "[REDACTED:iban]"\nb = "§1"\n'),
    "a private key": (samples.pem(KEY), samples.pem(OTHER_KEY)),
    "a longer private key": (samples.pem(KEY), samples.pem([KEY[0], OTHER_KEY[1], *KEY[1:]])),
    "a line less in a masked script": (SCRIPT, SCRIPT.replace("    stop\n", "")),
}
SEEN_WITH_MASKS = {
    "a new line": ('a = "§1"\n', 'a = "§1"\nb = "§2"\n'),
    "a new line like its neighbour": ('pay("§1")\n', 'pay("§1")\npay("§2")\n'),
    "a removed line": ('a = "§1"\nb = "§2"\n', 'a = "§1"\n'),
    "a new name": ('iban = "§1"\n', 'account = "§1"\n'),
    "formatted": ("pay('§1','§2')\r\n", 'pay(\n    "§1",\n    "§2",\n)\n'),
    "moved": (f'iban = "§1"\n{numbered(20)}', f'{numbered(20)}iban = "§1"\n'),
    "taken out of the code": ('iban = "§1"\n', "iban = settings.iban\n"),
    "unrelated places": (f'old = "§1"\n{numbered(20)}', f'{numbered(20)}new = "§2"\n'),
    "a new private key": ("a = 1\n", "a = 1\n" + samples.pem(KEY)),
}


def review_edit(repo, old, new):
    repo.commit({"app.py": old.replace("§1", FIRST).replace("§2", SECOND)})
    repo.write("app.py", new.replace("§1", FIRST).replace("§2", SECOND))
    return review(repo)


@pytest.mark.parametrize("name", CHANGED_INSIDE_MASKS)
def test_a_change_inside_masks_is_hidden_and_the_peer_is_told(repo, name):
    gathered = review_edit(repo, *CHANGED_INSIDE_MASKS[name])
    assert hidden(gathered) == {"app.py": INSIDE_MASKS}
    assert "the masked text differs from the old at line " in gathered.attachments[0].title
    assert not [value for value in (FIRST, SECOND, KEY[1], OTHER_KEY[1]) if value in str(gathered)]


@pytest.mark.parametrize("name", SEEN_WITH_MASKS)
def test_a_change_that_only_holds_masks_is_seen(repo, name):
    gathered = review_edit(repo, *SEEN_WITH_MASKS[name])
    assert "[REDACTED:" in sent(gathered) and "differs" not in sent(gathered) and not hidden(gathered)


def test_a_ref_does_not_show_the_whole_of_a_file_with_masks(repo):
    write(repo, {"masked.py": f'iban = "{FIRST}"\n', "plain.py": CODE})
    versions = repo.gather(refs=["masked.py", "plain.py"]).snapshot.versions
    assert [version.shown_as for version in versions] == ["lines", "file"]


@pytest.fixture
def library(repo, tmp_path):
    """A submodule of `repo`, at `lib`."""
    Repo.create(tmp_path / "lib").commit({"a": "1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "lib", "lib")
    repo.commit()
    return Repo(repo.path / "lib")


@SCOPES
def test_a_submodules_new_commit_is_hidden_and_its_log_is_sent(repo, library, diff):
    for number in range(22):
        library.git("commit", "--allow-empty", "-qm", f"Step {number}.")
    library.git("commit", "--allow-empty", "-qm", f"Use {samples.token()}\n\nA long story")
    gathered = review(repo, diff)
    assert hidden(gathered) == {"lib": "a submodule's new commit"}
    log = sent(gathered).partition("The submodule lib gains commits.\nThe last 20 commits:\n")[2]
    assert len(log.splitlines()) == 20 and log.endswith(" Use [REDACTED:github-token]")


def test_a_submodule_that_goes_back_or_is_not_there_says_so(repo, library):
    library.git("commit", "--allow-empty", "-qm", "Check the signature")
    repo.commit()
    library.git("checkout", "-q", "HEAD^")
    assert "Check the signature" in sent(review(repo)).partition("lib loses commits")[2]
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    repo.git("commit", "-qm", "Move on")
    assert "lib lacks one of the two commits" in sent(review(repo, "HEAD^..HEAD"))
    repo.git("submodule", "deinit", "-f", "lib")
    gathered = review(repo, "HEAD^..HEAD")
    assert "lib is not checked out" in sent(gathered) and list(hidden(gathered)) == ["lib"]


def test_a_submodule_that_is_dirty_or_removed_is_not_hidden(repo, library):
    library.write("a", "2\n")
    assert not hidden(review(repo))
    repo.git("rm", "-qf", "lib")
    assert not hidden(review(repo))


def use_filter(repo, name, clean):
    repo.commit({".gitattributes": f"kept/* filter={name}\n"})
    if clean:
        repo.git("config", f"filter.{name}.clean", clean)


@SCOPES
@pytest.mark.parametrize(
    ("name", "clean"),
    [("vault", "base64"), ("vault", "gzip -n"), ("vault", "tr a-z n-za-m"), ("git-crypt", None)],
)
def test_text_that_a_filter_would_encrypt_is_hidden_and_never_sent(repo, diff, name, clean):
    use_filter(repo, name, clean)
    repo.write("kept/notes", CODE)
    gathered = review(repo, diff)
    assert hidden(gathered) == {"kept/notes": BEHIND_FILTER}
    assert "bank" not in str(gathered) + str(repo.gather(refs=["kept/notes"]))


@SCOPES
def test_text_that_a_filter_only_trims_is_sent_as_it_is_committed(repo, diff):
    use_filter(repo, "strip", "sed 's/output = .*/output = null/'")
    repo.write("kept/notes", f"{CODE}output = 12345\n")
    gathered = review(repo, diff)
    assert "bank.send(amount)\n+output = null\n" in sent(gathered) and not hidden(gathered)
    assert "bank" in repo.gather(refs=["kept/notes"]).attachments[0].text


def test_a_filter_of_a_branch_that_is_not_checked_out_hides_its_files(repo):
    repo.commit()
    repo.git("switch", "-qc", "other")
    use_filter(repo, "vault", "base64")
    repo.commit({"kept/notes": CODE})
    repo.git("switch", "-q", "main")
    assert hidden(review(repo, "main..other")) == {"kept/notes": BEHIND_FILTER}


@SCOPES
def test_behind_lfs_text_is_hidden_and_a_binary_goes_along(repo, diff):
    use_filter(repo, "lfs", LFS_CLEAN)
    write(repo, {"kept/notes": CODE, "kept/dump.sql": CODE * 150_000, "kept/logo": IMAGE})
    gathered = review(repo, diff)
    assert hidden(gathered) == dict.fromkeys(["kept/notes", "kept/dump.sql"], BEHIND_FILTER)
    assert "kept/logo (new): not included: binary" in sent(gathered)


def test_an_lfs_file_that_is_not_on_disk_is_judged_by_its_object(repo):
    use_filter(repo, "lfs", LFS_CLEAN)
    repo.commit({"kept/logo": IMAGE})
    shutil.rmtree(repo.path / "kept")
    assert hidden(review(repo, "HEAD^..HEAD")) == {"kept/logo": BEHIND_FILTER}
    object_id = hashlib.sha256(IMAGE).hexdigest()
    repo.write(f".git/lfs/objects/{object_id[:2]}/{object_id[2:4]}/{object_id}", IMAGE)
    assert not hidden(review(repo, "HEAD^..HEAD"))


@SCOPES
def test_a_new_file_with_a_generated_name_is_sent_or_hidden(repo, diff):
    repo.commit()
    write(repo, {"auth.generated.ts": CODE, "big.min.js": CODE * 2000, "__pycache__/a.pyc": IMAGE})
    repo.write("run.lock", "launch()\n")
    (repo.path / "run.lock").chmod(0o755)
    (repo.path / "link.lock").symlink_to("elsewhere")
    gathered = review(repo, diff)
    assert hidden(gathered) == {"big.min.js": "generated only by its name"}
    assert all(line in sent(gathered) for line in ("+def pay", "+launch()", "+elsewhere"))


@SCOPES
def test_lock_files_binaries_and_what_the_base_generates_go_along(repo, diff):
    mark = "// Code generated by stringer. DO NOT EDIT.\n"
    repo.commit({".gitattributes": "api/* linguist-generated\n", "z.go": mark, "a.min.js": "1", "gone": "1"})
    files = {"uv.lock": CODE, "logo": IMAGE, "a.pdf": b"%PDF-1.4\n1 0 obj\n\0", "api/new.py": CODE}
    files |= {"z.go": mark + CODE, "a.min.js": CODE}
    write(repo, files)
    (repo.path / "gone").unlink()
    gathered = review(repo, diff)
    assert {version.path for version in gathered.snapshot.versions if version.unseen} == {*files, "gone"}
    assert not hidden(gathered) and "approve" not in str(said(gathered))


@SCOPES
def test_text_that_passes_for_binary_or_data_is_hidden(repo, diff):
    repo.commit({"late": numbered(2000)})
    files = {
        "wide.ps1": CODE.encode("utf-16"),
        "wide-without-bom": CODE.encode("utf-16-le"),
        "nul.py": CODE + "# \0\n",
        "Makefile": "all:\n\tlaunch # \0\n",
        "junk.js": b"/*" + IMAGE + b"*/ launch()\n",
        "script": b"#!/bin/sh\nlaunch; exit\n" + IMAGE,
        "late": numbered(2000) + "\0launch()\n",
        "rows.csv": numbered(40_000),
    }
    write(repo, files)
    assert hidden(review(repo, diff)).keys() == files.keys()


@SCOPES
def test_text_that_an_older_attribute_calls_binary_is_sent_or_hidden(repo, diff):
    repo.commit({".gitattributes": "*.cfg -diff\n", "a.cfg": "old\n"})
    write(repo, {"a.cfg": "new\n", "big.cfg": numbered(10_000)})
    gathered = review(repo, diff)
    assert "-old\n+new\n" in sent(gathered)
    assert hidden(gathered) == {"big.cfg": "text that git treats as binary"}


@SCOPES
@pytest.mark.parametrize("name", ["app.lock", "api/app.py"])
def test_a_file_that_is_renamed_to_be_left_out_is_sent(repo, diff, name):
    repo.commit({".gitattributes": "api/* linguist-generated\n", "app.py": numbered(30)})
    (repo.path / "app.py").unlink()
    repo.write(name, numbered(30) + "launch()\n")
    assert "+launch()" in sent(review(repo, diff))


def test_a_nested_repository_and_an_unresolved_conflict_are_hidden(repo):
    repo.commit({"a": "base\n"})
    repo.git("switch", "-qc", "other")
    repo.commit({"a": "theirs\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"a": "ours\n"})
    repo.git("merge", "other", check=False)
    Repo.create(repo.path / "nested")
    assert hidden(repo.gather(diff=True)) == {"nested": "nested repository"}
    assert hidden(repo.gather(diff="staged")) == {"a": "unresolved conflict"}


def test_a_file_that_cannot_be_read_is_hidden(repo):
    repo.commit({"a": "1\n"})
    (repo.path / "a").unlink()
    os.mkfifo(repo.path / "a")
    assert hidden(review(repo)) == {"a": "unreadable"}
