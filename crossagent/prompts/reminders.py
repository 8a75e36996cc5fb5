"""The words in which a driver is told that it pairs, and what it has left unreviewed or unread."""

import json
import shlex

from crossagent.model.reminders import ExpectedPeers, Unreviewed
from crossagent.model.text import listing
from crossagent.prompts.prompt import Prompt

_MOST_NAMED = 3


def greeting(peers: ExpectedPeers) -> str:
    """Return what a conversation is told as it starts, in a repository where `auto` is on."""
    names = listing(peers.labels, " or " if peers.user_chooses else " and ")
    return (
        f"The user has turned on crossagent's pairing in this repository: you pair with {names}. "
        'Before you change code, call crossagent\'s `discuss` with kind "plan". Once the change works, '
        'and before you commit it, call it with kind "implementation" and diff true. Do what the `next` of '
        f"each result says.{_choice(peers)} Work that changes no file needs no review. "
        "If a [crossagent] message asks you for a review, you are the peer, and none of this applies."
    )


def reminder(left: Unreviewed, peers: ExpectedPeers) -> str:
    """Return what a driver has left behind, and what it is to call."""
    facts = []
    steps = []
    if left.paths:
        facts.append(f"no peer has seen your change to {listing(left.paths, max_items=_MOST_NAMED)}")
    if left.to_collect:
        steps.append(f'call `wait_reply` with id "{left.to_collect}"')
    if left.errors:
        facts.append(f"you have not answered {listing(left.errors, max_items=_MOST_NAMED)}")
        steps.append("fix or rebut each error and comment that `findings` lists")
    steps.append(_command(left) if left.elsewhere else _tool_call(left))
    text = f"crossagent: {', and '.join(facts)}. Before you finish, {', then '.join(steps)}.{_choice(peers)}"
    # A driver with no edit of its own may have been asked only to fetch a review.
    return text if left.diff else f"{text} If that is for the user to decide, tell them instead."


def unread_prompt(nonce: str, review: str, outcome: str) -> Prompt:
    """Return the message that tells an idle driver of a review that it has not collected."""
    body = (
        f"Review {review} has ended, and you have not read it: {outcome}.\n"
        f'Call crossagent\'s `wait_reply` with id "{review}", and do what its `next` says.'
    )
    return Prompt(nonce, "Your review has ended.", body)


def _tool_call(left: Unreviewed) -> str:
    arguments = ['kind "implementation"', f"diff {json.dumps(left.diff)}"] if left.diff else []
    if left.errors:
        arguments.append("`answers`")
    return f"call crossagent's `discuss` with {', '.join(arguments)} and a message that says what you did"


def _command(left: Unreviewed) -> str:
    """Return the command that asks from another worktree, which a driver's tools cannot."""
    option = "--diff" if left.diff is True else f"--base {shlex.quote(str(left.diff))}"
    return f'run `cd {shlex.quote(left.elsewhere or "")} && crossagent discuss {option} "WHAT YOU DID"`'


def _choice(peers: ExpectedPeers) -> str:
    """Return the sentence on naming the peer, with a space before it, or "" if `discuss` will choose."""
    if peers.user_chooses:
        return f" Ask the user which peer is to review ({listing(peers.labels)}), and pass it as `pane`."
    return f' Pass peer "{peers.must_pass}".' if peers.must_pass else ""
