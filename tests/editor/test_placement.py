import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossagent.changes.matching import LineMatch, SourceText
from crossagent.editor.fixes import replacement
from crossagent.errors import CrossagentError
from crossagent.model.attachments import CitedLines

FILE = [f"line {number}" for number in range(1, 21)]


def seen(lines, line, end_line=None):
    first, end_line = max(1, line - 3), end_line or line
    return CitedLines(first_line=first, lines=lines[first - 1 : end_line + 3], line=line, end_line=end_line)


def find(lines, excerpt):
    return SourceText("\n".join(lines)).find(excerpt)


@given(st.integers(1, 20), st.lists(st.tuples(st.integers(0, 40), st.sampled_from(["", "new", "}"]))))
def test_a_line_is_found_whatever_is_inserted_around_it(line, insertions):
    edited = list(FILE)
    for row, text in insertions:
        edited.insert(row, text)
    now = edited.index(FILE[line - 1]) + 1
    assert find(edited, seen(FILE, line)) == LineMatch(now, now, exact=True)


def test_context_distinguishes_twins():
    before = ["def a():", "    x()", "    return None", "", "def b():", "    y()", "    return None"]
    assert find(["# new"] * 4 + before, seen(before, 7)).line == 11
    assert find(["# new"] * 4 + before, seen(before, 3)).line == 7


def test_a_changed_line_is_not_traded_for_its_twin():
    before = [*FILE[:9], "return None", *FILE[10:], "return None"]
    after = [*FILE[:9], "return 0", *FILE[10:], "return None"]
    assert find(after, seen(before, 10)) == LineMatch(10, 10, exact=False)


def test_a_finding_stays_inside_a_file_that_has_shrunk():
    assert find(["line 12"], seen(FILE, 15, 17)) == LineMatch(1, 1, exact=False)


def test_it_is_lost_only_when_its_context_has_gone_too():
    assert find([*FILE[:5], ""], seen([*FILE[:13], "", *FILE[14:]], 15)).lost
    assert not find(["a = 2"], seen(["a = 1"], 1)).lost


def test_crlf_makes_no_difference():
    assert SourceText("\r\n".join(["new", *FILE])).find(seen(FILE, 5)) == LineMatch(6, 6, exact=True)


def test_an_empty_suggestion_deletes():
    assert replacement(seen(FILE, 2), SourceText("\n".join(FILE)), 2, "") == []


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
        replacement(seen([saw], 1), SourceText(now), 1, suggestion)


def test_deleted_lines_are_not_traded_for_their_twin():
    twin = ["    begin()", "    lock()", "    check()"]
    read, write = ["def read():", "    a()"], ["    b()", "", "def write():", "    c()"]
    excerpt = seen([*read, *twin, *write, *twin, "    d()"], 3, 5)
    assert find([*read, *write, *twin, "    d()"], excerpt) == LineMatch(3, 3, exact=False)


@pytest.mark.parametrize(
    ("encoding", "line", "suggestion", "result"),
    [
        ("latin1", "café = 1", r"caf\xe9 = 2", "café = 2"),
        ("latin1", "café = 1", "café = 2", "café = 2"),
        ("cp1251", "да = 1", r"\xe4\xe0 = 2", "да = 2"),
        ("utf-8", "café = 1", r"caf\xe9 = 2", r"caf\xe9 = 2"),
    ],
)
def test_a_fix_is_decoded_as_its_file_is(encoding, line, suggestion, result):
    sent = line.encode(encoding).decode(errors="backslashreplace")
    text = SourceText(f"new\n{line}", encoding)
    assert text.find(seen([sent], 1)) == LineMatch(2, 2, exact=True)
    assert replacement(seen([sent], 1), text, 2, suggestion) == [result]


@pytest.mark.parametrize(
    ("line", "suggestion", "cause"),
    [
        ("café = 1", r"caf\xe9 = '€'", "'€', which this file's encoding, iso8859-1, lacks"),
        (r"café = '\xe9'", r"caf\xe9 = b'\xe9'", "such escapes of their own"),
    ],
)
def test_a_fix_that_latin_1_cannot_take_is_refused_with_the_cause(line, suggestion, cause):
    sent = line.encode("latin1").decode(errors="backslashreplace")
    with pytest.raises(CrossagentError, match=cause):
        replacement(seen([sent], 1), SourceText(line, "latin1"), 1, suggestion)
