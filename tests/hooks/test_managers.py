"""The gate under the real pre-commit, husky with lint-staged, and lefthook."""

import pytest

from crossagent.install import doctor
from tests.rig.hooks import LEFTHOOK_CONFIG, MANAGERS, PRE_COMMIT_CONFIG, text, write_script

pytestmark = pytest.mark.slow

AGREED = text(at2="ugly agreed")
FORMATTED = text(at2="pretty agreed")
REINSTALL = {"pre-commit": "pre-commit install", "husky": "husky", "lefthook": "lefthook install --force"}
# The last release put these lines below the first line of whatever file git ran.
OLD_LINES = """\
# >>> crossagent: `crossagent hook uninstall` takes these lines out
if [ "${CROSSAGENT_IN_HOOK-}" != "$PWD" ]; then
  # The rest of the hook goes first, as it may format the files and stage them again.
  CROSSAGENT_IN_HOOK="$PWD" "$0" "$@" || exit
  exec crossagent check --staged
fi
# <<< crossagent
"""
OLD_ENTRY = """\
  - repo: local
    hooks:
      - {id: crossagent-check, name: old, entry: crossagent check --staged,
         language: system, pass_filenames: false}
"""


def files_of(repo):
    """Return the text of each hook, and of each file in the worktree."""
    files = (file for file in repo.path.rglob("*") if file.is_file())
    return {file: file.read_text() for file in files if ".git" not in file.parts or "hooks" in file.parts[-2]}


def commit_formatted(repo, manager):
    """Commit the staged a.py as a user would: pre-commit fails once, and leaves its fix to be added."""
    if manager == "pre-commit":
        assert "files were modified by this hook" in repo.fails("git commit -m work")
        repo.git("add", "a.py")
    repo.passes("git commit -m work")
    assert repo.git("show", "HEAD:a.py") == FORMATTED


@pytest.mark.parametrize("manager", MANAGERS)
def test_formatted_work_passes_the_commit_a_rebase_and_the_push(hooked, manager):
    hooked.use(manager)
    hooked.install()
    hooked.install(at_push=True)
    if manager in REINSTALL:
        hooked.passes(REINSTALL[manager])
    assert hooked.gate == (True, True, [])
    hooked.add_remote()
    hooked.git("switch", "-qc", "feature")
    hooked.agree({"a.py": AGREED})
    hooked.git("add", "a.py")
    commit_formatted(hooked, manager)
    assert hooked.uncovered("main") == []

    hooked.git("switch", "-q", "main")
    hooked.commit_unchecked({"a.py": text(at10="theirs")})
    hooked.git("push", "-q", "--no-verify", "origin", "main")
    hooked.git("rebase", "-q", "main", "feature")
    hooked.passes("git push origin feature")

    hooked.write("b.py", "ugly unreviewed\n")
    assert "not agreed: b.py" in hooked.fails("git commit -am unreviewed")
    hooked.git("add", "b.py")
    assert hooked.git("show", ":b.py") == "pretty unreviewed\n" and hooked.uncovered("staged") == ["b.py"]


@pytest.mark.parametrize("manager", ["pre-commit", "husky", "lefthook"])
@pytest.mark.managers
def test_an_edit_that_the_manager_stashes_neither_holds_up_the_commit_nor_gets_covered(hooked, manager):
    hooked.use(manager)
    hooked.install()
    hooked.agree({"a.py": AGREED})
    hooked.git("add", "a.py")
    hooked.write("a.py", text(at2="ugly agreed", at18="unreviewed"))
    if manager == "pre-commit":
        hooked.fails("git commit -m work")
        hooked.git("add", "-p", feed=b"y\nn\n")
        assert hooked.uncovered("staged") == []
    else:
        hooked.passes("git commit -m work")
    assert (hooked.git("show", ":a.py"), hooked.uncovered()) == (FORMATTED, ["a.py"])


@pytest.mark.parametrize("manager", MANAGERS)
@pytest.mark.managers
def test_the_push_gate_leaves_commits_free_and_judges_every_ref(hooked, manager):
    hooked.use(manager)
    if manager == "pre-commit":
        hooked.passes("pre-commit install --hook-type pre-push")
    elif manager == "lefthook":
        hooked.commit_unchecked({"lefthook.yml": LEFTHOOK_CONFIG + "pre-push: {jobs: [{run: 'true'}]}\n"})
        hooked.passes("lefthook install")
    hooked.install(at_push=True)
    assert hooked.gate == (False, True, [])
    hooked.add_remote()
    hooked.git("push", "-q", "--no-verify", "origin", "main")
    hooked.git("switch", "-qc", "agreed")
    hooked.agree({"a.py": AGREED})
    hooked.write("b.py", "unreviewed\n")
    hooked.git("add", "a.py", "b.py")
    commit_formatted(hooked, manager)
    output = hooked.fails("git push origin main:refs/heads/first agreed")
    assert "not agreed: b.py" in output and "not agreed: a.py" not in output


@pytest.mark.parametrize("manager", MANAGERS)
def test_install_edits_no_generated_file_and_uninstall_leaves_all_as_it_was(hooked, manager):
    hooked.use(manager)
    before = files_of(hooked)
    for at_push in (False, True, False):
        hooked.install(at_push)
    edited = {file.relative_to(hooked.path).as_posix() for file in before if file.read_text() != before[file]}
    assert (
        edited
        == {
            "plain": {".git/hooks/pre-commit"},
            "pre-commit": {".pre-commit-config.yaml"},
            "husky": {".husky/pre-commit"},
            "lefthook": {"lefthook.yml", ".git/hooks/pre-commit"},  # `lefthook install` wrote the second
        }[manager]
    )
    hooked.uninstall()
    assert hooked.gate == (False, False, [])
    if manager == "lefthook":
        hooked.passes("lefthook install")
    assert files_of(hooked) == before


@pytest.mark.parametrize(
    ("manager", "on_commit", "problem"),
    [
        ("pre-commit", True, "does not see what your commit hooks change"),
        ("husky", False, "husky now manages that hook"),
        ("lefthook", False, "lefthook now manages that hook"),
    ],
)
@pytest.mark.parametrize("remedy", ["install", "uninstall"])
def test_a_manager_that_comes_later_is_reported(hooked, manager, on_commit, problem, remedy):
    hooked.hook(f"{OLD_LINES}echo own hook")
    hooked.use(manager)
    assert hooked.gate.on_commit == on_commit and problem in hooked.gate.problems[0]
    getattr(hooked, remedy)()
    assert hooked.gate == (remedy == "install", False, [])
    texts = files_of(hooked).values()
    assert not any("check --staged" in text for text in texts) and any("own hook" in text for text in texts)


def test_a_gate_that_git_does_not_run_is_reported(hooked, monkeypatch):
    monkeypatch.chdir(hooked.path)
    hook = hooked.path / ".git/hooks/pre-commit"

    def diagnosis():
        found = doctor._run("gate", doctor._gate)
        return f"{found.status}: {found.detail}"

    assert diagnosis().startswith("ok: not in force")
    hooked.install()
    assert diagnosis() == "ok: in force for each commit"
    hook.chmod(0o644)
    assert diagnosis().startswith("warning: It is not in force") and "not executable" in diagnosis()
    hooked.install()
    hooked.git("config", "core.hooksPath", "elsewhere")
    assert "core.hooksPath leads to" in diagnosis()
    hooked.git("config", "--unset", "core.hooksPath")
    assert diagnosis() == "ok: in force for each commit"
    hooked.write(".pre-commit-config.yaml", PRE_COMMIT_CONFIG)
    hooked.passes("pre-commit install --overwrite")
    assert "pre-commit now manages that hook" in diagnosis()


@pytest.mark.parametrize("manager", MANAGERS)
@pytest.mark.managers
def test_the_last_releases_gate_works_and_is_upgraded(hooked, manager):
    hooked.use(manager)
    if manager == "plain":
        hook = hooked.path / ".git/hooks/pre-commit"
        hook.write_text(hook.read_text().replace("\n", f"\n{OLD_LINES}", 1))
    old_configs = {
        "pre-commit": {".pre-commit-config.yaml": PRE_COMMIT_CONFIG.replace("\n\n", f"\n{OLD_ENTRY}")},
        "husky": {".husky/pre-commit": "lint-staged\ncrossagent check --staged\n"},
        "lefthook": {"lefthook.yml": LEFTHOOK_CONFIG + "    old: {run: crossagent check --staged}\n"},
    }
    hooked.commit_unchecked(old_configs.get(manager))
    hooked.write("b.py", "unreviewed\n")
    assert "not agreed: b.py" in hooked.fails("git commit -am work")
    hooked.git("checkout", "b.py")
    assert hooked.gate.on_commit and "crossagent hook install" in hooked.gate.problems[0]
    assert ("has an older entry" in hooked.install()) == (manager in ("pre-commit", "lefthook"))
    assert hooked.gate == (True, False, [])
    hooked.agree({"a.py": AGREED})
    hooked.git("add", "a.py")
    hooked.run("git commit -m work")
    hooked.git("add", "a.py")
    assert (hooked.git("show", ":a.py"), hooked.uncovered("staged")) == (FORMATTED, [])
    assert manager == "pre-commit" or not hooked.git("status", "--porcelain")


@pytest.mark.parametrize(
    "config",
    [
        "repos:\n-   repo: meta\n    hooks:\n    -   id: identity",
        "---\nexclude: x\nrepos: # all\n\n    - repo: meta\n# why\n      hooks: [{id: identity}]\nci: {}\n",
        "repos:\r\n  - repo: meta\r\n\r\n    hooks:\r\n      - id: identity\r\nfail_fast: true\r\n",
    ],
)
@pytest.mark.managers
def test_pre_commit_reads_each_layout_of_its_config_after_an_install(hooked, config):
    hooked.write("other.yaml", config)
    hooked.passes("pre-commit install --config other.yaml")
    assert ("Take `fail_fast` out" in hooked.install()) == ("fail_fast" in config)
    hooked.passes("pre-commit validate-config other.yaml")
    assert hooked.gate == (True, False, [])
    hooked.write("other.yaml", (hooked.path / "other.yaml").read_text() + "# - id: only a comment\n")
    assert hooked.gate.problems == []


@pytest.mark.managers
def test_the_lines_for_a_config_that_is_not_edited_work(hooked):
    hooked.write(".pre-commit-config.yaml", "repos: []\n")
    hooked.passes("pre-commit install")
    said = hooked.fails("crossagent hook install").splitlines()
    assert said[0] == "The gate is not in force yet."
    lines = [line for line in said if line.startswith(("-", " "))]
    hooked.write(".pre-commit-config.yaml", "\n".join(["repos:", *lines, ""]))
    hooked.passes("pre-commit validate-config .pre-commit-config.yaml")
    assert hooked.gate == (True, False, [])
    hooked.install()
    assert "written by hand" in hooked.uninstall()


@pytest.mark.parametrize("at_push", [False, True])
@pytest.mark.parametrize("line", ["  # >>> crossagent", "default_stages"], ids=["first", "last"])
@pytest.mark.managers
def test_a_hook_that_is_added_outside_ours_in_pre_commits_config_is_reported(hooked, line, at_push):
    hooked.use("pre-commit")
    hooked.install(at_push)
    config = hooked.path / ".pre-commit-config.yaml"
    config.write_text(
        config.read_text().replace(line, f"  - {{repo: meta, hooks: [{{id: identity}}]}}\n{line}", 1)
    )
    assert hooked.gate.problems
    hooked.install(at_push)
    assert hooked.gate.problems == []


@pytest.mark.managers
def test_the_published_definitions_for_pre_commit_pass_a_formatter(hooked, tmp_path, request):
    published = type(hooked).create(tmp_path / "published")
    name = ".pre-commit-hooks.yaml"
    published.commit({name: (request.config.rootpath / name).read_text()})
    source = f"repo: {published.path}, rev: '{published.git('rev-parse', 'HEAD').strip()}'"
    hooked.use("pre-commit")
    config = PRE_COMMIT_CONFIG.replace("# Formatters", f"- {{{source}, hooks: [{{id: crossagent-before}}]}}")
    config = config.replace("\n\n", f"\n  - {{{source}, hooks: [{{id: crossagent-check}}]}}\n")
    hooked.commit_unchecked({".pre-commit-config.yaml": config})
    assert hooked.gate == (True, False, [])
    hooked.agree({"a.py": AGREED})
    hooked.write("b.py", "unreviewed\n")
    assert "not agreed: b.py" in hooked.fails("git commit -am work")
    assert ((hooked.path / "a.py").read_text(), hooked.uncovered()) == (FORMATTED, ["b.py"])


@pytest.mark.managers
def test_pre_commit_with_fail_fast_passes_when_a_plain_hook_runs_it(hooked):
    hooked.commit_unchecked({".pre-commit-config.yaml": PRE_COMMIT_CONFIG + "fail_fast: true\n"})
    hooked.hook("exec pre-commit run")
    hooked.install()
    hooked.agree({"a.py": AGREED})
    hooked.fails("git commit -am work")
    assert ((hooked.path / "a.py").read_text(), hooked.uncovered()) == (FORMATTED, [])


@pytest.mark.managers
def test_the_line_for_a_lefthook_rc_of_the_users_works(hooked, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    rc = tmp_path / ".config/lefthookrc"
    write_script(rc, "export MINE=1\n")
    hooked.write("lefthook-local.yml", """rc: '"${XDG_CONFIG_HOME:-$HOME/.config}/lefthookrc"'\n""")
    hooked.use("lefthook")
    [line] = [line for line in hooked.install().splitlines() if line.startswith("if ")]
    assert not hooked.gate.on_commit
    rc.write_text(f"export MINE=1\n{line}\n")
    assert hooked.gate == (True, False, [])
    hooked.write("b.py", "unreviewed\n")
    assert "not agreed: b.py" in hooked.fails("git commit -am work")


@pytest.mark.parametrize("manager", ["husky", "lefthook"])
@pytest.mark.managers
def test_another_worktree_has_the_gate_or_is_told_why_not(hooked, manager):
    hooked.use(manager)
    hooked.install()
    hooked.git("worktree", "add", "-q", "../linked")
    linked = type(hooked)(hooked.path.with_name("linked"))
    if manager == "husky":
        assert not linked.gate.on_commit and "npx husky" in linked.gate.problems[0]
        linked.passes("husky")
    assert linked.gate == (True, False, [])
    linked.write("b.py", "unreviewed\n")
    assert "not agreed: b.py" in linked.fails("git commit -am work")
