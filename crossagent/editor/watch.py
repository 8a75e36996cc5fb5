"""Follows the stores and tells Neovim what changed. lua/crossagent/events.lua is the other end."""

import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from crossagent import calling, pairing
from crossagent.editor import review_page, wording
from crossagent.editor.attendant import POLL_SECONDS, RETRY_SECONDS, Attendant
from crossagent.editor.standing import Standing
from crossagent.editor.worktree import Worktree
from crossagent.pairing.call import Call

_FINDINGS_PER_MESSAGE = 200  # Neovim takes no key while it unpacks one


class Shown(BaseModel, defer_build=True):
    """What a window of the plugin's is to show."""

    cwd: str
    topic: str | None = None
    round: str | None = None


class Aim(BaseModel, defer_build=True):
    folders: list[str]  # that of the current buffer comes first
    log: Shown | None = None
    review: Shown | None = None
    status: bool = False  # whether anything shows `status()`


class Watch:
    def __init__(self, send: Callable[[str, object], None]) -> None:
        self._send = send
        self._aim: Aim | None = None
        self._poked = threading.Event()
        self._sent: dict[str, object] = {}
        self._findings: dict[str, dict[str, Any]] | None = None  # those that Neovim has, by key
        self._worktrees: defaultdict[Path, Worktree] = defaultdict(Worktree)
        self._attendant, self.standing = Attendant(send), Standing(self.poke)
        threading.Thread(target=self._run, daemon=True).start()

    def follow(self, aim: Aim) -> None:
        self._aim = aim
        self.poke()

    def poke(self) -> None:
        self._poked.set()

    def worktree(self, call: Call) -> Worktree:
        return self._worktrees[call.workspace.worktree]

    def _run(self) -> None:
        calls: list[Call] = []
        revisions = None
        self._poked.wait()
        while aim := self._aim:
            pause = POLL_SECONDS
            try:
                if self._poked.is_set() or not calls or _revisions(calls) != revisions:
                    self._poked.clear()
                    aim = self._aim or aim
                    folders = [*aim.folders, *(each.cwd for each in (aim.review, aim.log) if each)]
                    by_folder = {folder: calling.as_human(Path(folder)) for folder in dict.fromkeys(folders)}
                    calls = [*{each.worktree: each for each in by_folder.values()}.values()]
                    revisions = _revisions(calls)
                    self._look(calls, aim, by_folder)
                    self._sent.pop("fault", None)
            except Exception as error:  # noqa: BLE001 - it is said once, and tried until it passes
                calls, pause = [], RETRY_SECONDS
                self._update("fault", wording.fault(error))
            self._update("ready", True)
            self._poked.wait(pause)

    def _update(self, kind: str, value: object) -> bool:
        is_new = self._sent.get(kind) != value
        if is_new:
            self._sent[kind] = value
            self._send(kind, value)
        return is_new

    def _look(self, calls: list[Call], aim: Aim, by_folder: dict[str, Call]) -> None:
        looks = [self.worktree(call).look(call) for call in calls]
        self._update("escalations", [each for look in looks for each in look.escalations])
        is_news = self._update_findings([each for look in looks for each in look.findings])
        self._update("requests", [each for look in looks for each in look.requests])
        for look in looks:
            for event in look.events:
                self._send(*event)
        for call in calls:
            self._attendant.attend(call.workspace.worktree)
        reviewed = self._show_review(by_folder[aim.review.cwd], aim.review) if aim.review else None
        if aim.log:
            self._update("log", log_of(by_folder[aim.log.cwd], aim.log.topic))
        for kind, shown in (("page", aim.review), ("log", aim.log)):
            if not shown:
                self._sent.pop(kind, None)
        self.standing.follow(calls[0].workspace.worktree if aim.status else None, reviewed)
        latest = calls[0].store.rounds.latest_in(calls[0].worktree)
        if is_news or any(look.events for look in looks) or self._sent.get("latest") != latest:
            self._sent["latest"] = latest
            self.standing.renew()
        self._update("standing", {"agreed": self.standing.agreed})

    def _update_findings(self, findings: list[dict[str, Any]]) -> bool:
        """Only those that have changed are sent, and then the order of all."""
        now, before = {each["key"]: each for each in findings}, self._findings
        if now == before:
            return False
        changed = [each for key, each in now.items() if not before or before.get(key) != each]
        for first in range(0, len(changed), _FINDINGS_PER_MESSAGE):
            self._send("changed_findings", changed[first : first + _FINDINGS_PER_MESSAGE])
        self._send("findings", [*now])
        self._findings = now
        return True

    def _show_review(self, call: Call, shown: Shown) -> tuple[Path, str] | None:
        """Returns which it is, if it can be stale."""
        round_, worktree = review_page.round_on_show(call, shown.topic, shown.round), call.workspace.worktree
        changed = self.standing.changed_since(worktree, round_.id) if round_ else []
        known = self.worktree(call)
        page = review_page.page(call, known.spots(call), round_, changed)
        card = page.get("escalation")
        # One that opened during this look is not yet among those that Neovim can decide.
        if card and card["worktree"] == call.worktree and card["id"] not in known.escalations:
            page["escalation"] = None
        self._update("page", page)
        return (worktree, round_.id) if round_ and round_.finished else None


def _revisions(calls: list[Call]) -> list[object]:
    return [each.store.revision() for each in calls]


def log_of(call: Call, topic: str | None) -> dict[str, Any]:
    text = pairing.history.log_markdown(call, topic, folded=False).strip()
    pages = wording.pages(text or "Nothing has been discussed here. :PairDiscuss begins.")
    return {"pages": pages, "worktree": call.worktree}
