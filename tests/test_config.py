import pytest

from crossagent.config import Config, config_path, load_config
from crossagent.errors import CrossagentError

RULES = '[redact]\npaths = ["customers"]\n'


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return config_path()


def test_no_file_means_the_defaults(path):
    assert load_config() == Config()


@pytest.mark.parametrize("levels_up", [0, 1, 2])
def test_a_link_that_leads_nowhere_is_an_error(path, tmp_path, levels_up):
    link = [path, *path.parents][levels_up]
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(tmp_path / "dotfiles")
    with pytest.raises(CrossagentError) as error:
        load_config()
    assert str(error.value).startswith(f"{link} is a link that leads nowhere.")


def test_a_link_to_itself_is_an_error(path):
    path.parent.mkdir(parents=True)
    path.symlink_to(path)
    with pytest.raises(CrossagentError, match="Cannot read"):
        load_config()


def test_a_linked_file_is_read_as_people_save_it(path, tmp_path):
    (tmp_path / "dot files").write_text(RULES, encoding="utf-8-sig", newline="\r\n")
    path.parent.mkdir(parents=True)
    path.symlink_to(tmp_path / "dot files")
    assert load_config().redact.paths == ("customers",)


def test_a_linked_folder_without_the_file_means_the_defaults(path, tmp_path):
    (tmp_path / "dotfiles").mkdir()
    (tmp_path / ".config").symlink_to(tmp_path / "dotfiles")
    assert load_config() == Config()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[harness.aider]\ncommand = "aider"\nidle_regex = ""\n', "every screen for idle"),
        ('[peer.mine]\ncommand = ["./agent"]\n', "whole path"),
    ],
)
def test_an_unsafe_setting_is_refused(path, text, cause):
    path.parent.mkdir(parents=True)
    path.write_text(text)
    with pytest.raises(CrossagentError, match=cause):
        load_config()
