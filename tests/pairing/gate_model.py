"""A plain model of what the gate may pass. It knows only files' lines, and the text that the peer was sent.

Each file of the test is a row of functions whose names are never edited. A line is known by its function and
its text, so the model can count blank and repeated lines, and needs no diff or merge of its own.
"""

import difflib
import re
from collections import Counter, defaultdict

_DEFINITION = re.compile(r"def (\w+)")
_SHOWN_LINE = re.compile(r" *(\d*) ([-+ ])(.*)")
_TITLED_DIFF = re.compile(r"^### ([\w.]+).*\n```diff\n((?:.*\n)*?)```$", re.MULTILINE)


def function_at(line, function_above):
    """Return the name of the function that a line is in, given that of the line above."""
    definition = _DEFINITION.match(line)
    return definition[1] if definition else function_above


def functions_of(files):
    """Return the lines of each function in these files, by its name."""
    functions = defaultdict(tuple)
    for lines in files.values():
        function = None
        for line in lines:
            function = function_at(line, function)
            functions[function] += (line,)
    return functions


def count_lines(files):
    """Count each line of these files, as a pair of its function's name and its text."""
    return Counter((name, line) for name, lines in functions_of(files).items() for line in lines)


def edits_between(old, new):
    """Count the edits between two counts of lines. An edit is a sign, a function's name and a text."""
    added = Counter({("+", *line): count for line, count in (new - old).items()})
    removed = Counter({("-", *line): count for line, count in (old - new).items()})
    return added + removed


def edits_of(old_files, new_files):
    return edits_between(count_lines(old_files), count_lines(new_files))


def merged_count(base, ours, theirs, result):
    """Count the lines that a merge has if it keeps the edits of both parents.

    Where both parents added or removed the same line, git may do that once or twice, so `result` decides.
    """
    merged = Counter()
    for line in {*base, *ours, *theirs}:
        both = ours[line] + theirs[line] - base[line]
        is_same_edit = (ours[line] - base[line]) * (theirs[line] - base[line]) > 0
        counts = [both, ours[line], theirs[line]] if is_same_edit else [both]
        merged[line] = min(counts, key=lambda count: abs(count - result[line]))
    return +merged


def not_merged_plainly(*sides):
    """Return the names of the functions of a merge that are not simply as one parent changed them."""
    base, ours, theirs, result = map(functions_of, sides)
    return {
        name
        for name in result
        if (base[name], result[name]) not in ((ours[name], theirs[name]), (theirs[name], ours[name]))
    }


def edits_shown(request, files):
    """Count the edits in a request's diffs. Its line numbers refer to `files`, the reviewed files."""
    edits = Counter()
    for path, diff in _TITLED_DIFF.findall(request):
        for row in diff.splitlines():
            if row.startswith("@@"):
                first = int(re.search(r"\+(\d+)", row)[1])
                above = {path: files.get(path, [])[: max(first - 1, 0)]}
                old_function = new_function = next(reversed(functions_of(above)), None)
                continue
            number, sign, line = _SHOWN_LINE.fullmatch(row).groups()
            if sign != "+":
                old_function = function_at(line, old_function)
            if sign != "-":
                assert files[path][int(number) - 1] == line, f"{path}:{number} is not what the peer was sent"
                new_function = function_at(line, new_function)
            if sign != " ":
                edits[sign, new_function if sign == "+" else old_function, line] += 1
    return edits


class Ledger:
    """The edits that a peer has seen, and those that somebody has vouched for."""

    def __init__(self):
        self.seen = Counter()  # in the peer's present conversation, and not yet agreed
        self.vouched = Counter()
        self.steps = set()  # the pairs of a function's old and new lines that are beyond doubt

    def agree(self, shown, old_files, new_files):
        """Record an AGREE. It takes in what the peer was shown in earlier rounds, if that is still there."""
        self.vouched += shown + (self.seen & edits_of(old_files, new_files))
        self.vouched += _passed_over(shown, new_files)
        self.seen -= edits_of(old_files, new_files)
        self.steps |= _steps(old_files, new_files)

    def allow_tidying(self, base, committed, agreed):
        """Record that a commit may take back the branch's own edits, where the agreed text lacks them."""
        self.vouched += edits_of(committed, agreed) & edits_of(committed, base)

    def disagree(self, shown):
        """Record another verdict, after which the peer may be shown any line again."""
        self.seen += shown
        self.steps.clear()

    def vouch(self, old_files, new_files):
        """Record a change that the human approved, or that a hook made."""
        steps = _steps(old_files, new_files)
        rows = [(name, row) for name, old, new in steps for row in difflib.ndiff(old, new)]
        edits = Counter((row[0], name, row[2:]) for name, row in rows if row[0] in "+-")
        self.vouched += edits + _passed_over(edits, new_files)
        self.steps |= steps

    def in_doubt(self, old_files, new_files):
        """Return the names of the functions that have changed in a way that nobody vouched for as a whole."""
        return {name for name, _, _ in _steps(old_files, new_files) - self.steps}


def _passed_over(shown, files):
    """Count both edits of each line of the functions within which a line is shown to move.

    To move one line down is to move those below it up, and git's merge may take either view.
    """
    names = {name for sign, name, line in shown if sign == "+" and ("-", name, line) in shown}
    functions = functions_of(files)
    return Counter((sign, name, line) for name in names for line in functions[name] for sign in "+-")


def _steps(old_files, new_files):
    old = functions_of(old_files)
    new = functions_of(new_files)
    return {(name, old[name], new[name]) for name in {*old, *new} if old[name] != new[name]}
