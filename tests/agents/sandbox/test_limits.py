"""Which files and variables are kept from a peer's shell. The agents' own tests show that they hold."""

import secrets

import pytest

from crossagent import environment
from crossagent.agents.sandbox import sandbox_for
from crossagent.config import Redact
from crossagent.redaction import file_names
from crossagent.redaction.redactor import Redactor
from tests.rig.repository import Repo


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "home/code").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def repo(home):
    repo = Repo.create(home / "code/shop")
    repo.commit({"app.py": "pass\n", ".gitignore": "ignored/\n.venv/\n"})
    return repo


def write(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text("text\n")


def hidden(repo, home, **redact):
    sandbox = sandbox_for(repo.path, home / "scratch", Redact(**redact))
    return sorted(str(path.relative_to(home)).removeprefix("code/shop/") for path in sandbox.hidden)


def test_withheld_files_are_hidden_wherever_they_are(repo, home):
    secret = [".env", "a b/[é]/.ENV.local", "ignored/deep/server.key", "old/.env.bak"]
    plain = [".env.example", "src/.env.ts", "src/credentials/index.js", "web/node_modules/x/test.pem"]
    write(repo.path, *secret, *plain, ".venv/lib/site-packages/certifi/cacert.pem", "api/.env/pyvenv.cfg")
    assert hidden(repo, home) == secret


def test_the_config_adds_and_frees_files(repo, home):
    write(repo.path, "data/a/1.csv", "data/2.csv", "dumps/a.sql", "dumps/schema.sql", "tests/test.pem")
    found = hidden(repo, home, paths=["data/", "dumps/"], allow_paths=["tests/*.pem", "dumps/schema.sql"])
    assert found == ["data", "dumps/a.sql"]


def test_a_link_hides_its_file_but_no_folder_or_device(repo, home):
    write(home, "vault/shop")
    (repo.path / ".env").symlink_to(home / "vault/shop")
    for name, target in {"a.pem": ".", "b.pem": "/dev/null", "c.pem": "nowhere", "d.pem": "d.pem"}.items():
        (repo.path / name).symlink_to(target)
    assert hidden(repo, home) == ["vault/shop"]


def test_credentials_around_the_worktree_are_hidden(repo, home, monkeypatch):
    repo.git("worktree", "add", "-q", str(home / "other"))
    write(
        home,
        ".ssh/id_rsa",
        ".netrc",
        ".config/gh/hosts.yml",
        "code/.env",
        "other/.env",
        "gcp/k.json",
        "notes",
    )
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(home / "gcp/k.json"))
    assert hidden(repo, home) == [".config/gh", ".netrc", ".ssh", "code/.env", "gcp/k.json", "other/.env"]


@pytest.mark.parametrize("then", [[], ["rm", "-q", ".env"], ["switch", "-q", "-"]])
def test_history_is_hidden_if_git_has_a_withheld_file(repo, home, then):
    assert not sandbox_for(repo.path, home, Redact()).hides_history
    repo.git("switch", "-qc", "theirs")
    repo.commit({".env": "A=1\n"})
    if then:
        repo.git(*then)
    assert ".git/objects" in hidden(repo, home) and sandbox_for(repo.path, home, Redact()).hides_history


def test_a_git_config_is_hidden_only_with_a_login(repo, home):
    repo.git("remote", "add", "origin", "https://me@example.com/shop.git")
    assert hidden(repo, home) == []
    repo.git("remote", "set-url", "origin", f"https://me:{secrets.token_hex(8)}@example.com/shop.git")
    assert hidden(repo, home) == [".git/config"]


def test_a_projects_local_settings_are_hidden_only_if_they_may_hold_a_key(repo, home):
    name = ".claude/settings.local.json"
    write(repo.path, name)
    assert hidden(repo, home) == []
    (repo.path / name).write_text('{"env": {"ANY_NAME": "made up"}}')
    assert hidden(repo, home) == [name]


def test_a_folder_outside_git_has_its_limits_too(home):
    write(home, "plain/.env")
    assert sandbox_for(home / "plain", home, Redact()).hidden == [home / "plain/.env"]


def test_a_shell_gets_no_variable_that_could_be_a_key(repo, home):
    kept = {"PATH": "/usr/bin:/bin:/nowhere", "JAVA_HOME": str(home), "PYENV_VERSION": "3.12", "LC_ALL": "C"}
    dropped = {
        "ANY_NAME": secrets.token_hex(16),
        "DB": "postgres://a:b@db/c",
        "GIT_DIR": str(repo.path / ".git"),
    }
    with environment.using(kept | dropped):
        sandbox = sandbox_for(repo.path, home / "scratch", Redact())
    assert kept.items() <= sandbox.variables.items() and dropped.keys().isdisjoint(sandbox.variables)
    assert sandbox.variables["TMPDIR"] == str(sandbox.tmp)


def test_the_quick_search_finds_a_file_of_every_withheld_name():
    names = [
        glob.replace("*", "x").replace("?", "_") + "x" * glob.endswith("/")
        for glob in file_names._SECRET_FILES
    ]
    names += [f"Deep/{name.upper()}~" for name in names]
    assert Redactor(Redact()).withheld_among([*names, "app.py"]) == {*names}


@pytest.mark.parametrize("glob", ["./Dätä/", "d[a-ä]t?/*", "*", "**/a b.CSV", "/dätä/a\\ b.csv ", "*.[cC]sv"])
def test_the_quick_search_agrees_with_each_files_own_test(glob):
    redactor = Redactor(Redact(paths=[glob]))
    names = ["x.py", "da\u0308ta\u0308/a b.csv", "y.py", "dätä/a b.csv", "ß.py", "z/.env"]
    assert len(redactor.withheld_among(names)) > 1
    assert redactor.withheld_among(names) == {*filter(redactor.withholds, names)}


def test_a_withheld_file_in_a_stash_hides_the_history(repo, home):
    write(repo.path, ".env")
    repo.git("stash", "-qu")
    assert hidden(repo, home) == [".git/objects"]


@pytest.mark.parametrize(("glob", "is_hidden"), [("/app.py", True), ("/**/*.py", True), ("/notes/**", False)])
def test_history_is_hidden_if_it_has_a_file_that_the_agents_rules_deny(repo, home, glob, is_hidden):
    assert sandbox_for(repo.path, home, Redact(), [glob]).hides_history == is_hidden
