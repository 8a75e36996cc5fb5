"""Decides whether a new request goes on with the work of an earlier topic."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from crossagent.model.branches import Branch
from crossagent.model.participants import Driver
from crossagent.model.records import Kind
from crossagent.model.topics import Topic


@dataclass(frozen=True)
class TopicQuery:
    """What a driver's call says about the topic that it belongs to."""

    driver: Driver
    branch: Branch
    worktree: str
    checkout: str | None  # git's own name for the worktree, which outlasts a move
    name: str | None = None
    kind: Kind | None = None
    task: str | None = None
    files: Collection[str] = ()
    has_diff: bool = False
    answers_findings: bool = False
    new_topic: bool = False


def continued_topic(open_topics: Sequence[Topic], query: TopicQuery) -> Topic | None:
    """Return the topic that a call with no topic name continues: the one about its files, else the first."""
    candidates = [
        topic
        for topic in open_topics
        if query.kind in (None, topic.kind) and not _is_other_work(topic, query)
    ]

    def fit(topic: Topic) -> tuple[bool, bool]:
        return _share_most_files(topic, query), query.has_diff and topic.kind == "implementation"

    return max(candidates, key=fit, default=None)


def is_same_disagreement(topic: Topic, query: TopicQuery) -> bool:
    """Return whether a new topic would only give fresh rounds on the matter of this one."""
    kind = query.kind or ("implementation" if query.has_diff else topic.kind)
    if topic.kind == kind == "plan":  # a plan often names no file, and a branch has only one
        return _share_most_files(topic, query) or not has_other_task(topic, query)
    return topic.kind == kind and _share_most_files(topic, query)


def share_most_files(files: Collection[str], others: Collection[str]) -> bool:
    """Return whether over half of the smaller set of files is in both. Any work may share a changelog."""
    return 2 * len(set(files).intersection(others)) > min(len(files), len(others))


def _is_other_work(topic: Topic, query: TopicQuery) -> bool:
    """Return whether the call is plainly about something other than this topic."""
    if query.answers_findings or _share_most_files(topic, query):
        return False
    if has_other_task(topic, query):
        return True
    if not topic.files or not query.files:
        return False
    if topic.branch != query.branch.name or topic.kind != (query.kind or "implementation"):
        return True
    # Refs to other files are no sign by themselves: they may be the evidence for a rebuttal.
    return query.has_diff and set(topic.files).isdisjoint(query.files)


def has_other_task(topic: Topic, query: TopicQuery) -> bool:
    """Return whether a call states a task, and the topic another."""
    return bool(topic.task and query.task and not _is_same_task(topic.task, query.task))


def is_unrelated_task(task: str | None, other: str | None) -> bool:
    """Return whether two tasks are both stated, and share under a third of the shorter one's words.

    That is stricter than being another task, because it costs more to lose a plan than to send one.
    """
    return bool(task and other and _share_of_words(task, other) < 1 / 3)


def _is_same_task(task: str, other: str) -> bool:
    """Return whether two tasks share over three quarters of the shorter one's words."""
    return _share_of_words(task, other) > 3 / 4


def _share_of_words(text: str, other: str) -> float:
    """Return how many of the shorter text's words are in both, from 0 to 1."""
    words = set(re.findall(r"\w+", text.lower()))
    other_words = set(re.findall(r"\w+", other.lower()))
    return 1 if text == other else len(words & other_words) / max(min(len(words), len(other_words)), 1)


def _share_most_files(topic: Topic, query: TopicQuery) -> bool:
    return share_most_files(topic.files, query.files)
