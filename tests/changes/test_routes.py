"""The search for a route through agreed changes, on files in which each letter is a line."""

from crossagent.changes.carrying import nearest_route
from crossagent.model.steps import FileContent


def nearest(start, goal, *changes):
    def content(letters):
        return FileContent("100644", tuple(letter.encode() for letter in letters))

    route = nearest_route(
        content(start), content(goal), [(content(old), content(new)) for old, new in changes]
    )
    return b"".join(route.content.lines).decode()


def test_an_agreed_move_that_the_change_does_not_make_is_not_on_the_route():
    assert nearest("abcdef", "abcdefX", ("abcdef", "bcdaef")) == "abcdef"


def test_an_agreed_move_that_the_change_makes_is_on_the_route():
    assert nearest("abcdef", "bcdaefX", ("abcdef", "bcdaef")) == "bcdaef"


def test_another_branch_s_agreement_does_not_hide_a_line_that_was_added_and_then_formatted():
    changes = [("abcdef", "abOcdef"), ("abcdef", "abcdexf"), ("abcdexf", "abcdeXf")]
    assert nearest("Mabcdef", "MabcdeXf", *changes) == "MabcdeXf"


def test_the_second_of_two_agreed_versions_is_carried_with_the_steps_around_it():
    changes = [
        ("abcdefg", "abcPdefg"),
        ("abcPdefg", "abcPdeQfg"),
        ("abcPdefg", "abcPdeRQfg"),
        ("abcPdeRQfg", "abcPdeRQfgS"),
    ]
    assert nearest("Mabcdefg", "MabcPdeRQfgS", *changes) == "MabcPdeRQfgS"


def test_an_edit_inside_an_agreed_hunk_leaves_the_rest_of_that_hunk_agreed():
    assert nearest("Mabc", "MabPQXSTc", ("abc", "abPQRSTc")) == "MabPQRSTc"
