"""Turns `auto` on and off. With it, the agents in a repository pair without being told."""

from collections.abc import Sequence
from contextlib import suppress

from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.records import DecidedVia
from crossagent.model.status import AutoState
from crossagent.model.text import listing
from crossagent.pairing.call import Call
from crossagent.transports.base import NoSuchPeer


def set_auto(call: Call, via: DecidedVia, is_on: bool) -> None:
    """Store the human's choice for all worktrees of this clone."""
    if not call.caller.human:
        raise call.refusal("human_sets_auto")
    if via == "relayed":
        raise call.refusal("auto_not_by_hand")
    _require_repository(call)
    call.store.markers.set_auto(is_on)


def auto_state(call: Call, with_hooks: Sequence[str], without_hooks: Sequence[str]) -> AutoState:
    """Return whether `auto` is on, and if so which of the installed agents would pair, and with whom."""
    _require_repository(call)
    if not call.store.markers.is_auto():
        return AutoState(auto=False, next=call.say(Note("auto_off")))
    notes = [Note("auto_on", listing(with_hooks)) if with_hooks else Note("auto_has_no_effect")]
    if without_hooks:
        notes.append(Note("auto_lacks_hooks", listing(without_hooks)))
    return AutoState(auto=True, next=" ".join(map(call.say, [*notes, *_who_reviews(call)])))


def _who_reviews(call: Call) -> list[Note]:
    """Return who would review for a driver now, or how to get a peer."""
    open_agents = []
    with suppress(CrossagentError):  # there is no tmux
        open_agents = [status.address for status in call.panes.peers("repo")]
    names = [*map(str, open_agents)]
    started = [str(agent) for agent in open_agents if agent.name]
    if len(open_agents) > 2 or len(started) > 1:
        return [Note("auto_several", listing(names))]
    if started:
        return [Note("auto_peer", started[0])]
    if len(open_agents) == 2:
        return [Note("auto_each_other", listing(names, " and "))]
    return [*(Note("auto_only_one", name) for name in names), _without_open_peer(call)]


def _without_open_peer(call: Call) -> Note:
    """Return who reviews for a driver that has no other agent beside it, or how to get a peer."""
    default = call.config.defaults.peer
    if not default:
        return Note("auto_no_peer")
    try:
        return Note("auto_default_peer", call.headless.find(default))
    except NoSuchPeer as error:
        return Note("auto_bad_default", error)


def _require_repository(call: Call) -> None:
    if not call.workspace.git_dir:
        raise call.workspace.not_in_git("`auto` belongs to a clone, so run this in one.")
