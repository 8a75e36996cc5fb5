"""The commands that show or delete what is stored: `log`, `stats` and `forget`."""

import sys
from typing import Annotated

import typer

from crossagent import pairing
from crossagent.cli.calls import reading_call, this_call
from crossagent.cli.options import AsJson
from crossagent.cli.output import cost_text, say, say_json, say_table, tokens_text
from crossagent.errors import CrossagentError
from crossagent.model.records import PeerStats, TopicSummary
from crossagent.model.text import listing

_MOST_TOPICS = 50

TopicName = Annotated[str | None, typer.Argument(metavar="[TOPIC]")]


def log(
    topic: TopicName = None,
    all_branches: Annotated[bool, typer.Option("--all", help="Every branch, and not only this one.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a record for a pull request.")] = False,
    as_json: AsJson = False,
) -> None:
    """List this branch's topics, or show one in full."""
    call = this_call()
    if as_json:
        say_json(pairing.history.history(call, topic, per_page=sys.maxsize - 1, all_branches=all_branches))
    elif topic:
        _say_markdown(pairing.export.topic_record(call, topic), is_raw=markdown or not sys.stdout.isatty())
    elif markdown and all_branches:
        _say_markdown(pairing.export.records_of_all_branches(call), is_raw=True)
    elif markdown:
        _say_markdown(pairing.export.branch_record(call), is_raw=True)
    else:
        _say_topics(
            pairing.history.topics(call, limit=_MOST_TOPICS + 1, all_branches=all_branches), all_branches
        )
        if own := pairing.comments.open_comments(call):
            ids = listing([tracked.id for tracked in own])
            say(f"Your open comments: {ids}. `crossagent findings` lists them, and --markdown their answers.")


def stats(as_json: AsJson = False) -> None:
    """For each peer and model: its reviews, their time and cost, and what became of its findings."""
    found = pairing.stats.stats(reading_call())
    if as_json:
        say_json({"stats": found})
    elif found:
        heading = ["PEER", "MODEL", "REVIEWS", "TIME", "TOKENS", "COST", "FINDINGS", "APPLIED", "DISMISSED"]
        say_table([heading, *map(_stats_row, found)])
    else:
        say("No peer has answered in this repository.")


def forget(
    topic: TopicName = None, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Delete one topic, or all that is stored for this repository."""
    what = f"topic {topic}" if topic else "all topics, reviews, comments and decisions of this repository"
    if not yes and not sys.stdin.isatty():
        raise CrossagentError(f"This deletes {what} for good. Pass --yes to do so.")
    if yes or typer.confirm(f"Delete {what} for good?"):
        count = pairing.history.forget(this_call(), topic)
        say("Deleted 1 topic." if count == 1 else f"Deleted {count} topics.")


def _say_markdown(text: str, is_raw: bool) -> None:
    """Print markdown as it is, or else laid out for a terminal."""
    if is_raw:
        return typer.echo(text, nl=False)
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(text, hyperlinks=False))


def _say_topics(topics: list[TopicSummary], all_branches: bool) -> None:
    if not topics:
        on_branch = "on this branch. `crossagent log --all` lists every branch"
        return say(f"Nothing has been discussed {'in this repository' if all_branches else on_branch}.")
    heading = ["TOPIC", "TIME", "BRANCH", "VERDICT", "STATUS", "KIND", "ROUNDS", "DRIVER", "SUBJECT"]
    say_table([heading, *map(_topic_row, topics[:_MOST_TOPICS])])
    if len(topics) > _MOST_TOPICS:
        say(f"These are the latest {_MOST_TOPICS}. --json lists all.")


def _topic_row(summary: TopicSummary) -> list[str]:
    return [
        summary.topic,
        summary.local_time,
        summary.branch or "-",
        summary.verdict or "-",
        summary.status,
        summary.kind,
        str(summary.rounds),
        summary.driver,
        summary.subject,
    ]


def _stats_row(stats: PeerStats) -> list[str]:
    """Return a peer's row of the table, with a dash for each figure that its agent does not report."""
    seconds = "" if stats.seconds is None else f"{stats.seconds:,.0f} s"
    spent = [seconds, tokens_text(stats.usage), cost_text(stats.usage)]
    counts = map(str, (stats.findings, stats.applied, stats.dismissed))
    return [cell or "-" for cell in (stats.peer, stats.model, str(stats.reviews), *spent, *counts)]
