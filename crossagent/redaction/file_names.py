"""Decides which files are only named to the peer: credential files, lock files and generated files."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING
from unicodedata import normalize

from crossagent.errors import CrossagentError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_SECRET_FILES = (
    *(".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".dev.vars", ".flaskenv"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.keytab"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "ssh_host_*_key", ".ssh/", ".gnupg/", "*.ovpn"),
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".s3cfg", ".boto"),
    *(".git-credentials", ".vault-token", ".dockercfg", ".docker/config.json", ".kube/config", "kubeconfig"),
    *("credentials", "credentials.json", ".credentials.json", "credentials.toml", "credentials.y*ml"),
    *("secrets.json", "secrets.toml", "secrets.y*ml", ".secrets", "auth.json", "oauth_creds.json"),
    *("client_secret*.json", "service?account*.json", "*.tfvars", "*.tfvars.json", "*.tfstate"),
)
_SOURCE_SUFFIXES = (
    *(
        ".py",
        ".pyi",
        ".js",
        ".mjs",
        ".cjs",
        ".jsx",
        ".ts",
        ".mts",
        ".cts",
        ".tsx",
        ".vue",
        ".svelte",
        ".astro",
    ),
    *(
        ".c",
        ".h",
        ".cc",
        ".cpp",
        ".cxx",
        ".hpp",
        ".m",
        ".mm",
        ".cs",
        ".fs",
        ".vb",
        ".go",
        ".rs",
        ".zig",
        ".nim",
    ),
    *(".java", ".kt", ".kts", ".scala", ".groovy", ".gradle", ".clj", ".cljs", ".swift", ".dart", ".sol"),
    *(".rb", ".php", ".pl", ".pm", ".lua", ".vim", ".el", ".r", ".jl", ".ex", ".exs", ".erl", ".hs", ".ml"),
    *(".sh", ".bash", ".zsh", ".fish", ".ps1", ".psm1", ".bat", ".cmd", ".nix", ".tf", ".cmake", ".mk"),
    *(".sql", ".proto", ".graphql", ".html", ".css", ".scss"),
)
_WORKFLOW = re.compile(r"(?:\A|/)\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml\Z")
_TEMPLATES = ("*.example", "*.sample", "*.template", "*.dist", "*.pub")
_BACKUP = r"(?i)(?<![^/])#|(?:~|#|\.(?:bak|backup|old|orig|save)| copy(?: \d{1,9})?){1,20}$"
_NOT_PLAIN = re.compile(r"\[.*\]|^!?\./|[*?/\\!\s]")  # what a glob may not match letter for letter
LOCK_FILE = "lock file"
GENERATED = "generated"
_LOCK_FILES = (
    *("*.lock", "*.lockb", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.json", "*.lock.hcl"),
    *("npm-shrinkwrap.json", "go.sum", "go.work.sum", "Package.resolved", "pylock.toml"),
)
_GENERATED_FILES = (
    *("*.min.js", "*.min.css", "*.js.map", "*.css.map", "*.pb.go", "*.pb.cc", "*.pb.h", "*_pb2.py"),
    *("*_pb2.pyi", "*_pb2_grpc.py", "*.g.dart", "*.generated.*", "node_modules/*", "__pycache__/*"),
)
_GENERATED_MARK = (
    rb"(?m)^[ \t]{0,8}(?:#|//|/?\*|--|<!--)[^\n]{0,120}?"
    rb"(?:@generated\b|[Gg]enerated\b[^\n]{0,120}DO NOT EDIT)"
)


@cache
def matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a test of whether any glob matches a file's name or the end of its path, in any case."""
    names = [glob for glob in globs if "/" not in glob]
    paths = []
    for glob in globs:
        if "/" in glob:
            ending = glob.removeprefix("**/").lstrip("/") + ("*" if glob.endswith("/") else "")
            paths += [ending, f"*/{ending}"]
    name_pattern = _compile_globs(names)
    path_pattern = _compile_globs(paths)
    return lambda path: bool(name_pattern.match(path.rpartition("/")[2]) or path_pattern.match(path))


def _compile_globs(globs: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)", re.IGNORECASE)


def is_listed(path: str, globs: tuple[str, ...]) -> bool:
    """Return whether `[redact] paths` matches the file, as `.gitignore` would or as `matcher` does."""
    verdict = _as_git_reads(globs).check_file(_folded(path)).include if globs else False
    return matcher(globs)(path) if verdict is None else verdict


def is_allowed(path: str, globs: tuple[str, ...]) -> bool:
    """Return whether `[redact] allow_paths` matches the file, as `.gitignore` would."""
    return bool(globs) and _as_git_reads(globs).match_file(_folded(path))


@cache
def _as_git_reads(globs: tuple[str, ...]) -> "GitIgnoreSpec":
    """Compile the globs with the meaning that they have in `.gitignore`."""
    from pathspec import GitIgnoreSpec

    try:
        # To git, `./data` matches nothing, which no one means.
        return GitIgnoreSpec.from_lines(re.sub(r"^(!?)\./", r"\1/", _folded(glob)) for glob in globs)
    except (ValueError, re.error) as error:
        raise CrossagentError(f"A glob under [redact] cannot be read: {error}. Correct it.") from error


def _folded(path: str) -> str:
    """Return the path in one letter case and one Unicode form."""
    # pathspec's `**` does not cross a line break in a folder's name.
    return normalize("NFC", path).lower().replace("\n", " ")


def is_source(path: str) -> bool:
    """Return whether the name is that of a source file or of a CI workflow."""
    return path.lower().endswith(_SOURCE_SUFFIXES) or _WORKFLOW.search(path) is not None


def holds_credentials(path: str) -> bool:
    """Return whether the name is that of a credential file, or of a backup of one. Code is never that."""
    original = re.sub(_BACKUP, "", path)
    if is_source(original) or matcher(_TEMPLATES)(original):
        return False
    return any(map(matcher(_SECRET_FILES), (path, original)))


def may_be_withheld(paths: Sequence[str], globs: Sequence[str]) -> set[str]:
    """Return the few of many paths that a credential file's name or one of these globs could match."""
    return _may_match(paths, (*_SECRET_FILES, *globs))


def any_matches(paths: Sequence[str], globs: Sequence[str]) -> bool:
    """Return whether these globs match one of many paths, as `.gitignore` would but in any letter case."""
    return bool(globs) and any(
        _as_git_reads(tuple(globs)).match_files(map(_folded, _may_match(paths, globs)))
    )


def _may_match(paths: Sequence[str], globs: Sequence[str]) -> set[str]:
    """Return a few paths, among which are all that one of the globs matches.

    Matching each path is slow. But a path that a glob matches has the glob's longest plain piece in it.
    """
    pieces = {max(_NOT_PLAIN.split(_folded(glob)), key=len).casefold() for glob in globs}
    pieces -= {longer for piece in pieces for longer in pieces if piece != longer and piece in longer}
    everything = _folded("\0".join(paths)).casefold() + "\0"
    found = set()
    for piece in pieces:
        index = 0
        start = 0  # of the path with that index
        while (at := everything.find(piece, start)) >= 0 and index < len(paths):
            index += everything.count("\0", start, at)
            found.add(paths[index])
            start = everything.index("\0", at) + 1
            index += 1
    return found


def why_unreviewed(path: str, head: bytes) -> str | None:
    """Return LOCK_FILE or GENERATED if the name or the first bytes show that, else None."""
    if matcher(_LOCK_FILES)(path):
        return LOCK_FILE
    if matcher(_GENERATED_FILES)(path) or (
        b"enerated" in head[:500] and re.search(_GENERATED_MARK, head[:500])
    ):
        return GENERATED
    return None
