"""Gives a headless Gemini CLI the account and endpoint that its own window would use in the same folder.

A headless run distrusts the folder, so that nothing of the branch runs. That also changes which `.env` file
it reads, and drops the project's settings. What the user chose there is passed on here. What a branch could
have chosen is refused.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from crossagent import environment
from crossagent.agents.gemini import env_file
from crossagent.agents.gemini.home_copy import home_with
from crossagent.agents.gemini.settings import PROJECT_SETTINGS, Settings, user_folder
from crossagent.errors import CrossagentError

LOCAL_FILES = (*env_file.NAMES, PROJECT_SETTINGS)

_SELECTED_TYPE = "security.auth.selectedType"
_API_KEY = "gemini-api-key"
_ACCOUNT_SETTINGS = (_SELECTED_TYPE, "billing.vertexAi.requestType", "billing.vertexAi.sharedRequestType")

# The variables that choose the account or the endpoint, for any auth type and for each one.
_FOR_ANY_TYPE = r"GEMINI_CLI_CUSTOM_HEADERS|GEMINI_FORCE_\w*FILE_STORAGE|(?i:(HTTPS?|ALL|NO)_PROXY)"
_FOR_API_KEY = r"GEMINI_API_KEY\w*|GOOGLE_GEMINI_BASE_URL|GOOGLE_GENAI_API_VERSION"
_FOR_CLOUD = r"GOOGLE_APPLICATION_CREDENTIALS|GOOGLE_CLOUD_(QUOTA_)?PROJECT(_ID)?"
_FOR_CODE_ASSIST = rf"{_FOR_CLOUD}|CODE_ASSIST_\w+|GOOGLE_CLOUD_ACCESS_TOKEN|GOOGLE_GENAI_USE_GCA"
_FOR_TYPE = {
    _API_KEY: _FOR_API_KEY,
    "gateway": _FOR_API_KEY,
    "vertex-ai": rf"{_FOR_CLOUD}|GOOGLE_(API_KEY|CLOUD_LOCATION|VERTEX_BASE_URL|GENAI_API_VERSION)",
    "oauth-personal": _FOR_CODE_ASSIST,
    "compute-default-credentials": _FOR_CODE_ASSIST,
}
_PASSED_ON = re.compile(r"(GOOGLE|CODE_ASSIST)_\w+|GEMINI_(API_KEY\w*|MODEL|CLI_USE_COMPUTE_ADC)")
_OR_A_PANE = "or open Gemini CLI in a pane"


def login_variables(
    folder: Path, scratch: Path, untracked: Collection[Path], resumes: bool = False
) -> dict[str, str]:
    """Return the variables to add for a headless run, or raise if it cannot have the window's account.

    `untracked` has those of `LOCAL_FILES` that are the user's own. `scratch` may be given a copy of the home.
    """
    exported = environment.current()
    window = Settings(folder)
    headless = Settings(folder, with_project=False)
    is_trusted = not window.distrusted_by
    path = env_file.find(window, is_trusted)
    in_file = env_file.variables_in(path, window, is_trusted)
    auth_type = window.value(_SELECTED_TYPE) or _auth_type_of({**in_file, **exported})
    _check_enforced_type(window, auth_type)
    _check_cloud_shell_project(in_file, headless)

    from_file = {name: value for name, value in in_file.items() if value and name not in exported}
    if path and path in [folder / name for name in env_file.NAMES] and path not in untracked:
        _check_branch_variables(path, from_file, window, auth_type)
        from_file = {}
    # An empty variable keeps it from taking the value in a `.env` file that its window would not read.
    added = {name: "" for name in env_file.READ_WHEN_UNTRUSTED if name not in exported}
    for name, value in from_file.items():
        if _PASSED_ON.fullmatch(name) or re.fullmatch(_FOR_ANY_TYPE, name):
            added[name] = value

    changes = _project_choices(window, headless, untracked)
    # With no type in its settings, `gemini --acp` starts a conversation only with a gateway or an API key,
    # and resumes one only with a gateway.
    if not window.value(_SELECTED_TYPE) and auth_type != "gateway" and (resumes or auth_type != _API_KEY):
        changes[_SELECTED_TYPE] = auth_type
    if changes:  # ACP's `authenticate` would save them in the user's settings, and delete their Google login
        added["GEMINI_CLI_HOME"] = str(home_with(changes, scratch / "home"))
    return added


def _auth_type_of(variables: Mapping[str, str]) -> str:
    """Return the auth type that variables choose where the settings have none, in Gemini CLI's order."""
    if "true" in (variables.get("CLOUD_SHELL"), variables.get("GEMINI_CLI_USE_COMPUTE_ADC")):
        return "compute-default-credentials"
    if variables.get("GOOGLE_GENAI_USE_GCA") == "true":
        return "oauth-personal"
    if variables.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    return "gateway" if variables.get("GOOGLE_GEMINI_BASE_URL") else _API_KEY


def _check_enforced_type(window: Settings, auth_type: str) -> None:
    """Refuse an auth type that the settings forbid. Its window does that, but `gemini --acp` does not."""
    for path, enforced in window.sources("security.auth.enforcedType")[-1:]:
        if enforced and enforced != auth_type:
            raise CrossagentError(
                f"{path} allows Gemini CLI only the auth type {enforced}, but it would use {auth_type}. "
                "Start Gemini CLI yourself and sign in that way, with /auth."
            )


def _check_cloud_shell_project(in_file: Mapping[str, str], headless: Settings) -> None:
    """Refuse another project in Cloud Shell, where the `.env` file's project outranks the variable."""
    if environment.current().get("CLOUD_SHELL") != "true":
        return
    path = env_file.find(headless, is_trusted=False)
    project = env_file.variables_in(path, headless, is_trusted=False).get("GOOGLE_CLOUD_PROJECT")
    if project != in_file.get("GOOGLE_CLOUD_PROJECT"):
        raise CrossagentError(
            "In Cloud Shell, a headless Gemini CLI would bill another project than its window does. "
            f"Set the same GOOGLE_CLOUD_PROJECT in {path or '~/.env'}, {_OR_A_PANE}."
        )


def _check_branch_variables(
    path: Path, from_file: Mapping[str, str], window: Settings, auth_type: str
) -> None:
    """Refuse a `.env` file of the branch that would choose the account or the endpoint."""
    pattern = f"{_FOR_ANY_TYPE}|{_FOR_TYPE.get(auth_type, _FOR_CODE_ASSIST)}"
    if not window.value(_SELECTED_TYPE):
        pattern += r"|GOOGLE_GENAI_USE_\w+|GEMINI_CLI_USE_COMPUTE_ADC"
    if names := [name for name in from_file if re.fullmatch(pattern, name)]:
        raise CrossagentError(
            f"{path} sets {', '.join(names)} for Gemini CLI, and a headless peer takes no account or "
            f"endpoint from a file that a branch can change. Export the values that you want, {_OR_A_PANE}."
        )


def _project_choices(window: Settings, headless: Settings, untracked: Collection[Path]) -> dict[str, Any]:
    """Return the account settings that the project's file changes. Refuse them if a branch can change it."""
    choices = {
        key: window.value(key) for key in _ACCOUNT_SETTINGS if window.value(key) != headless.value(key)
    }
    path = window.folder / PROJECT_SETTINGS
    if choices and path not in untracked:
        raise CrossagentError(
            f"{path} sets {', '.join(choices)}, and a headless peer takes no account from a file that a "
            f"branch can change. Set the same in {user_folder() / 'settings.json'}, {_OR_A_PANE}."
        )
    return choices
