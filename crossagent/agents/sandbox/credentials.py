"""Lists the places where a user's credentials usually are, apart from a project's withheld files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_IN_THE_HOME = (
    *(".ssh", ".gnupg", ".password-store", ".aws", ".azure", ".kube", ".docker", ".oci", ".terraform.d"),
    *(".pulumi/credentials.json", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials"),
    *(".m2/settings.xml", ".gradle/gradle.properties", ".composer/auth.json", ".nuget/NuGet", ".yarnrc.yml"),
    *(".cache/huggingface/token", ".local/share/keyrings", "Library/Keychains", ".mozilla"),
    # A shell's files export keys, and its history has those that were typed.
    *(
        ".bashrc",
        ".bash_profile",
        ".profile",
        ".zshrc",
        ".zshenv",
        ".zprofile",
        ".bash_history",
        ".zsh_history",
    ),
    *(".claude.json", ".local/share/opencode/auth.json", ".local/share/fish/fish_history"),
)
_IN_THE_CONFIG_FOLDER = (
    *(
        "gh",
        "glab-cli",
        "hub",
        "gcloud",
        "doctl",
        "op",
        "sops",
        "rclone",
        "github-copilot",
        "git/credentials",
    ),
    *("containers/auth.json", "pip/pip.conf", "pypoetry/auth.toml", "fish/config.fish", "opencode"),
    *("google-chrome", "chromium"),
)
# An agent's folder also holds programs and attachments that a peer needs, so only these files are hidden.
_IN_AGENTS_FOLDERS = {
    ("CLAUDE_CONFIG_DIR", ".claude"): (".credentials.json", ".claude.json", "settings.json"),
    ("CODEX_HOME", ".codex"): ("auth.json", ".credentials.json", ".env", "config.toml"),
    ("COPILOT_HOME", ".copilot"): ("config.json", "mcp-config.json"),
    ("GEMINI_CLI_HOME", ""): (
        ".gemini/oauth_creds.json",
        ".gemini/.env",
        ".gemini/mcp-oauth-tokens.json",
        ".gemini/settings.json",
    ),
}
# Each of these moves one of the above to another place.
_MOVED_BY = (
    *("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_CONFIG_DIR"),
    *("CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG", "DOCKER_CONFIG", "GH_CONFIG_DIR"),
    *("GNUPGHOME", "NETRC", "PASSWORD_STORE_DIR", "PGPASSFILE", "NPM_CONFIG_USERCONFIG"),
)
# A user's own settings in a project. Most hold only permissions, and an agent creates one at any time.
_LOCAL_SETTINGS = ".claude/settings.local.json"
_MAY_SET_A_KEY = re.compile(rb'"(?:env|apiKeyHelper)"\s*:')


def credential_places(variables: Mapping[str, str]) -> Iterator[Path]:
    """Yield the files and folders that may hold credentials, whether or not they exist."""
    home = Path.home()
    yield from (home / name for name in _IN_THE_HOME)
    for folder in (home / ".config", *_paths_in(variables, "XDG_CONFIG_HOME")):
        yield from (folder / name for name in _IN_THE_CONFIG_FOLDER)
    for (variable, default), names in _IN_AGENTS_FOLDERS.items():
        for folder in (home / default, *_paths_in(variables, variable)):
            yield from (folder / name for name in names)
    for variable in _MOVED_BY:
        yield from _paths_in(variables, variable)


def local_settings_with_keys(worktrees: Iterable[Path]) -> Iterator[Path]:
    """Yield the user's own settings in these worktrees, where they may hold a key."""
    for path in (worktree / _LOCAL_SETTINGS for worktree in worktrees):
        with suppress(OSError):
            if _MAY_SET_A_KEY.search(path.read_bytes()):
                yield path


def _paths_in(variables: Mapping[str, str], name: str) -> list[Path]:
    return [Path(path) for path in variables.get(name, "").split(os.pathsep) if path.startswith("/")]
