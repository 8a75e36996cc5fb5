"""One review from each real agent, by crossagent and by its rivals."""

import contextlib
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

from crossagent.agents.known import AGENTS
from tests.bench.methods import Paired, Wrapped
from tests.bench.tables import Row, ms, within
from tests.bench.timing import medians
from tests.rig import Rig
from tests.rig.client import served

TRANSCRIPT_BYTES, TOPICS = 100_000_000, 10_000
_COPIES = f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {TOPICS})"


def rows(options):
    for agent in options.agents:
        yield from _rows(agent, _measure(agent, options.runs, options.rivals))


def _measure(agent, runs, with_rivals):
    with contextlib.ExitStack() as stack:

        def paired():
            rig = stack.enter_context(Rig())
            pane = Paired(rig.start(agent), stack.enter_context(served(rig)))
            pane.discuss()  # it briefs the peer and loads the redaction rules
            return pane

        with ThreadPoolExecutor() as pool:
            has_hcom = with_rivals and shutil.which("hcom")
            wrapped = has_hcom and pool.submit(Wrapped, stack.enter_context(Rig()), agent)
            empty, full = paired(), paired()
        full.transcript.pad(TRANSCRIPT_BYTES)
        _copy_the_first_topic(full.rig.repo / ".git/crossagent/store.sqlite3")
        # The floor's turns go to both, so that the two conversations are equally long.
        samplers = {"discuss": empty.discuss, "full": full.discuss, "floor": empty.floor}
        samplers["full floor"] = full.floor
        if with_rivals:
            samplers["polling"] = empty.polling
        if with_rivals and shutil.which("tmux-cli"):
            samplers["tmux-cli"] = empty.tmux_cli
        few = {"polling", "tmux-cli"}
        if wrapped:
            hcom = wrapped.result().hcom
            warm = hcom() and hcom()
            samplers["hcom"] = hcom if warm else lambda: None
            few |= {"hcom"} if warm and warm > 1 else set()
        return medians(samplers, runs, few)


def _copy_the_first_topic(path):
    with contextlib.closing(sqlite3.connect(path, 30)) as store, store:
        for table, link in (
            ("topics", "'$.id', 'old' || n"),
            ("rounds", "'$.topic', 'old' || n"),
            ("requests", "'$.round', 'old' || n"),
        ):
            copied = f"json_set((SELECT data FROM {table} LIMIT 1), '$.id', 'old' || n, {link})"
            store.execute(f"{_COPIES} INSERT INTO {table} SELECT 'old' || n, {copied} FROM copy")


def _rows(agent, seconds):
    ours, title = seconds["discuss"], AGENTS[agent].title
    is_gemini = agent == "gemini"
    rivals = (("polling", 4 if is_gemini else 10), ("tmux-cli", 1), ("hcom", 1))
    if is_gemini:  # its one target is the lead over polling
        figures = f"{ms(ours)} to {ms(seconds['floor'])}"
        yield Row(f"{title}: `discuss` to the floor", figures, f"{ours / seconds['floor']:.2f}x", "", True)
    else:
        yield within(f"{title}: `discuss` to the floor", ours, seconds["floor"], 1.5)
    for rival, factor in rivals:
        measure, target = f"{title}: {rival} to `discuss`", f"at least {factor}x"
        if theirs := seconds.get(rival):
            yield Row(
                measure,
                f"{ms(theirs)} to {ms(ours)}",
                f"{theirs / ours:.2f}x",
                target,
                theirs / ours >= factor,
            )
        else:
            yield Row(measure, "it got no reply" if rival in seconds else "not run", "", target, None)
    yield within(f"{title}: 100 MB transcript and 10,000 topics to none", seconds["full"], ours, 1.2)
