import queue
import weakref

import pytest

from crossagent import calling, pairing
from crossagent.editor.selections import read_selection
from crossagent.editor.store_watcher import StoreWatcher, Subscription, WindowSubject
from crossagent.pairing.asking import Ask
from crossagent.waiting import Wait
from tests.editor.scene import escalation, selection_in
from tests.rig import Rig, until
from tests.rig.memory import Room
from tests.rig.repository import Repo


@pytest.mark.slow
def test_a_selection_is_kept_only_while_it_has_an_open_finding(enter):
    with Rig() as rig:
        caller = calling.as_human(enter(rig).repo)
        news = queue.Queue()
        pane = pairing.peers.start(caller, "practice")
        watcher = StoreWatcher(lambda *message: news.put(message))
        subscription = Subscription(folders=[str(rig.repo)])

        def findings():
            while True:
                kind, value = news.get(timeout=30)
                if kind == "findings":
                    return value

        rig.run("sh", "-c", "git branch other && git commit -qm more --allow-empty")
        watcher.subscribe(subscription)
        assert findings() == []
        selected = read_selection(caller, selection_in("", "print(1)", buffer=7))
        until(lambda: pairing.peers.list_peers(calling.as_human(rig.repo)).peers)
        ask = Ask("Look.", pane=pane, selection=selected.selection)
        sent = pairing.discuss.discuss(calling.as_human(rig.repo), ask, Wait(0))
        watcher.state_of(caller).expect(sent.id, [selected])
        watcher.rescan()
        kept = weakref.ref(selected)
        del selected
        [finding] = until(lambda: [item for item in findings() if item.get("buffer") == 7])

        for branch, count in (("other", 0), ("main", 1)):
            rig.run("git", "switch", "-q", branch)
            watcher.subscribe(subscription)
            assert [item["buffer"] for item in findings()] == [7] * count
        pairing.findings.resolve_finding(caller, finding["id"], "dismissed")
        until(lambda: kept() is None)
        watcher._subscription = None  # ends its thread, which in the host runs until Neovim quits


def test_a_card_is_not_on_the_page_before_neovim_can_decide_it(tmp_path, monkeypatch):
    repo, news = Repo.create(tmp_path / "repo"), {}
    repo.git("commit", "-qm", "First", "--allow-empty")
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    room, watcher = Room(repo.path), StoreWatcher(news.__setitem__)
    room.peers["%1"].will(escalation())

    def look(call, meanwhile=lambda: None, topic=None):
        monkeypatch.setattr(watcher._runner, "wake", lambda _: meanwhile())
        subscription = Subscription(
            folders=[call.worktree], review=WindowSubject(cwd=call.worktree, topic=topic)
        )
        watcher._scan(subscription, {call.worktree: call})
        return [item["id"] for item in news["escalations"]["visible"]], (
            news["page"].get("escalation") or {}
        ).get("id")

    assert look(room.call(), meanwhile=room.discuss) == ([], None)
    assert look(room.call()) == (["e1"], "e1")
    assert look(Room(tmp_path / "other").call(), topic=news["page"]["topic"]) == ([], "e1")
