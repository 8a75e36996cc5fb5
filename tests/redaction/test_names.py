import pytest

from crossagent.config import Redact
from crossagent.errors import CrossagentError
from crossagent.redaction.redactor import Redactor


@pytest.mark.parametrize(
    "path",
    [
        ".env",
        "a/.env.local",
        "prod.env",
        "TLS/Server.KEY",
        "id_rsa",
        ".aws/credentials",
        "x/.ssh/work",
        ".env~",
        "#.env#",
        "a.pem copy 2.bak",
        "config/secrets.yml",
        ".github/secrets.yml",
        ".github/workflows/.env",
        ".env.ts.local",
    ],
)
def test_credential_files_are_withheld(redactor, path):
    assert redactor.withholds(path)


@pytest.mark.parametrize(
    "path",
    [".env.example", "id_rsa.pub", "env.py", "credentials.py", "credentials/a.go", ".env.d.ts", ".env.py~"],
)
def test_their_lookalikes_are_not(redactor, path):
    assert not redactor.withholds(path)


FILES = [
    *(
        "customers/a.csv",
        "customers.py",
        "old/customers/b/c.txt",
        "data/a.csv",
        "data/x/y/a.csv",
        "data/a.txt",
    ),
    *(
        "data/public.csv",
        "src/data/a.csv",
        "db.dump",
        "x/db.dump",
        "my notes/é 1.txt",
        "new\nline/customers/a",
    ),
]


@pytest.mark.parametrize(
    "globs",
    [
        *(["customers"], ["customers/"], ["/customers"], ["data/**/*.csv"], ["**/data/*.csv"], ["data/**"]),
        *(["*.dump"], ["/*.dump"], ["my notes"], ["d?t[a-c]"], ["*.csv", "!public.csv"], ["data/*.csv"]),
    ],
    ids=" ".join,
)
def test_globs_take_in_what_git_ignores(repo, globs):
    for name in FILES:
        repo.write(name, "")
    repo.write(".gitignore", "\n".join(globs))
    ignored = set(filter(None, repo.git("ls-files", "-zoi", "--exclude-standard").split("\0")))
    assert ignored
    assert all(map(Redactor(Redact(paths=globs)).withholds, ignored))
    allowing = Redactor(Redact(paths=["*"], allow_paths=globs))
    assert {name for name in FILES if not allowing.withholds(name)} == ignored


@pytest.mark.parametrize(
    ("glob", "path"),
    [
        ("data/*.csv", "data/2024/a.csv"),
        ("data/*.csv", "src/data/a.csv"),
        ("/etc/a.ini", "x/etc/a.ini"),
        ("Customers", "CUSTOMERS/a"),
        ("#notes#", "#notes#"),
        ("./exports", "exports/a"),
        ("caf\u00e9", "cafe\u0301/a"),
    ],
)
def test_paths_also_withhold_by_looser_matching(glob, path):
    assert Redactor(Redact(paths=[glob])).withholds(path)


def test_an_exception_in_paths_undoes_only_the_users_own_globs():
    redactor = Redactor(Redact(paths=["*.csv", "customers", "!public.csv", "!.env"]))
    assert [*filter(redactor.withholds, ["a.csv", "public.csv", ".env", "customers.py"])] == ["a.csv", ".env"]


def test_a_glob_that_cannot_be_read_is_an_error():
    with pytest.raises(CrossagentError, match=r"A glob under \[redact\].*data"):
        Redactor(Redact(paths=["data\\"])).withholds("a")


def test_a_listed_folder_stays_out_of_a_diff(repo):
    repo.commit()
    repo.write("customers/list.txt", "Ann\n")
    sent = repo.diff(config={"redact": {"paths": ["customers"]}})["customers/list.txt"]
    assert (sent.withheld, sent.text) == (True, "")
