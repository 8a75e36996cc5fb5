import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossagent.editor.placement import Place, Seen, Text, replacement
from crossagent.errors import CrossagentError

FILE = [f"line {number}" for number in range(1, 21)]


def seen(lines, line, end_line=None):
    first, end_line = max(1, line - 3), end_line or line
    return Seen(first_line=first, lines=lines[first - 1 : end_line + 3], line=line, end_line=end_line)


def place(lines, excerpt):
    return Text("\n".join(lines)).place(excerpt)


@given(st.integers(1, 20), st.lists(st.tuples(st.integers(0, 40), st.sampled_from(["", "new", "}"]))))
def test_a_line_is_found_whatever_is_inserted_around_it(line, insertions):
    edited = list(FILE)
    for row, text in insertions:
        edited.insert(row, text)
    now = edited.index(FILE[line - 1]) + 1
    assert place(edited, seen(FILE, line)) == Place(now, now, exact=True)


def test_context_tells_twins_apart():
    before = ["def a():", "    x()", "    return None", "", "def b():", "    y()", "    return None"]
    assert place(["# new"] * 4 + before, seen(before, 7)).line == 11
    assert place(["# new"] * 4 + before, seen(before, 3)).line == 7


def test_a_changed_line_is_not_traded_for_its_twin():
    before = [*FILE[:9], "return None", *FILE[10:], "return None"]
    after = [*FILE[:9], "return 0", *FILE[10:], "return None"]
    assert place(after, seen(before, 10)) == Place(10, 10, exact=False)


def test_a_finding_stays_inside_a_file_that_has_shrunk():
    assert place(["line 12"], seen(FILE, 15, 17)) == Place(1, 1, exact=False)


def test_it_is_lost_only_when_its_context_has_gone_too():
    assert place([*FILE[:5], ""], seen([*FILE[:13], "", *FILE[14:]], 15)).lost
    assert not place(["a = 2"], seen(["a = 1"], 1)).lost


def test_crlf_makes_no_difference():
    assert Text("\r\n".join(["new", *FILE])).place(seen(FILE, 5)) == Place(6, 6, exact=True)


def test_an_empty_suggestion_deletes():
    assert replacement(seen(FILE, 2), ["line 2"], "") == []


@pytest.mark.parametrize(
    ("saw", "now", "suggestion", "refusal"),
    [
        ("a = 1", "  a = 1", "a = 2", "have changed"),
        ("key = [REDACTED:key]", "key = 1", "key = 2", "saw these lines redacted"),
        ("a = 1", "a = 1", "a = [REDACTED:key]", "holds a redacted value"),
    ],
)
def test_refusals(saw, now, suggestion, refusal):
    with pytest.raises(CrossagentError, match=refusal):
        replacement(seen([saw], 1), [now], suggestion)


def test_deleted_lines_are_not_traded_for_their_twin():
    twin = ["    begin()", "    lock()", "    check()"]
    read, write = ["def read():", "    a()"], ["    b()", "", "def write():", "    c()"]
    excerpt = seen([*read, *twin, *write, *twin, "    d()"], 3, 5)
    assert place([*read, *write, *twin, "    d()"], excerpt) == Place(3, 3, exact=False)
