"""How fast replies are read, and how well. doc/replies.md has the method."""

import json
import subprocess
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

from crossagent import context
from crossagent.protocol.reply import parse_reply
from crossagent.protocol.scraping import scrape
from tests.bench.tables import Row, within
from tests.bench.timing import medians, timed
from tests.context.conftest import Repo
from tests.protocol.repetitive import SHAPES, repeated
from tests.rig import review
from tests.rig.memory import Room

_LABELS = Path(__file__).with_suffix(".jsonl")
_FINDINGS = 500
_fresh = count()  # a text that was read before would come from a cache


def rows(options):
    yield from _many_findings(options.runs)
    yield from _repetitive(options.runs)
    if options.clones:
        labels = [json.loads(line) for line in _LABELS.read_text().splitlines()]
        for half in ("tuned", "unseen"):
            scores = (score(each, _text(options.clones, each)) for each in labels if each["half"] == half)
            yield from _accuracy(half, sum(scores, Counter()))


def _many_findings(runs):
    context.warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        samplers = {n: lambda n=n: _round(Path(scratch), n) for n in (0, _FINDINGS // 10, _FINDINGS)}
        none, few, many = medians(samplers, runs).values()
    yield within(f"A round in memory: {_FINDINGS} findings to none", many, none, 2)
    yield within(f"A round in memory: {_FINDINGS} findings to {_FINDINGS // 10}", many, few, 12)


def _round(scratch, findings):
    repo = Repo.create(scratch / str(run := next(_fresh)))
    repo.commit()
    repo.write("app.py", "".join(f"value_{n} = compute({n})\n" for n in range(_FINDINGS)))
    room = Room(repo.path)
    listed = [f"- [warning] app.py:{n + 1} `value_{n}` is wrong for an empty list." for n in range(findings)]
    room.peers["%1"].will(review("ADJUST", "\n".join([f"Run {run}.", *listed])))
    seconds = timed(lambda: room.discuss(diff=True))
    assert len(room.store.findings.all()) == findings
    return seconds


def _repetitive(runs):
    seconds = {}
    for shape in SHAPES:
        samplers = {size: lambda shape=shape, size=size: _read(shape, size) for size in (2_000, 20_000)}
        seconds[shape] = [*medians(samplers, min(runs, 3)).values()][::-1]
    steepest = max(seconds, key=lambda shape: seconds[shape][0] / seconds[shape][1])
    slowest = max(seconds, key=lambda shape: seconds[shape][0])
    for name, shape in (("One line", "~"), ("The steepest shape", steepest), ("The slowest shape", slowest)):
        yield within(f"{name}, {shape!r}: 20 KB to 2 KB", *seconds[shape], 15)


def _read(shape, size):
    text = f"{next(_fresh)}\n{repeated(shape, size)}"
    return timed(lambda: (parse_reply(text), scrape(text, "nonce", "")))


def _text(clones, label):
    command = ["git", "-C", clones / label["repository"], "show", f"{label['commit']}:{label['path']}"]
    return subprocess.check_output(command).decode()


def score(label, text):
    """A labelled finding is matched once, so one that is split in two counts as a mistake."""
    reply, unmatched = parse_reply(text), [*label["findings"]]
    placed = [f"{Path(each.path).name}:{each.line}" for each in reply.findings if each.line]
    for place in placed:
        if match := next((each for each in unmatched if place in each), None):
            unmatched.remove(match)
    is_stated = label["verdict"] not in (None, "CONDITIONAL")
    return Counter(
        replies=1,
        findings=len(label["findings"]),
        placed=len(placed),
        right=len(label["findings"]) - len(unmatched),
        stated=is_stated,
        read=reply.verdict == label["verdict"],
        wrong=reply.verdict not in ("UNPARSED", label["verdict"]),
    )


def _accuracy(half, total):
    for measure, part, whole, goal in (
        ("findings at their place", "right", "findings", 0.8),
        ("placed findings that are right", "right", "placed", 0.8),
        ("stated verdicts read", "read", "stated", 0.9),
    ):
        share, figures = total[part] / total[whole], f"{total[part]} of {total[whole]}"
        yield Row(f"Replies, {half}: {measure}", figures, f"{share:.0%}", f"{goal:.0%}", share >= goal)
    figures = f"{total['replies']} replies"
    yield Row(f"Replies, {half}: wrong verdicts", figures, str(total["wrong"]), "none", not total["wrong"])
