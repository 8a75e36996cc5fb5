"""The human's own findings: how they are made, who may end them, and what they hold up."""

import secrets

import pytest

from crossagent import pairing
from crossagent.config import Config
from crossagent.errors import CrossagentError
from crossagent.model.location import Location
from crossagent.model.records import Positions
from crossagent.pairing.findings import Answer
from crossagent.server.finding_pages import findings_page
from crossagent.wording.status import facts
from tests.rig import review
from tests.rig.branches import BASE, edit, replace
from tests.rig.memory import Room
from tests.rig.repository import Repo

DONE = [Answer(id="f1", state="applied", reason="Renamed it.")]
DECLINED = [Answer(id="f1", state="dismissed", reason="The API needs this name.")]
MET = review("AGREE", "- f1 met: it reads well now")


def comment(room, place="a.py:10", text="Name this better."):
    return pairing.comments.add(room.call(), "cli", Location.parse(place), text)


def places(room):
    return [str(tracked.finding.location) for tracked in pairing.comments.open_comments(room.call())]


def held(room, diff=True):
    uncovered = pairing.check.check(room.call(), diff).uncovered
    return [file.path for file in uncovered if "comment f" in file.reason]


def drive(room, **arguments):
    return room.discuss("Here is my answer.", by=room.call("driver"), **arguments)


def hand(room, ids):
    pairing.remarks.hand(room.call(), ids)
    for _ in range(4):
        pairing.requests.attend(room.call())


def test_from_a_comment_to_the_commit(room, repo, peer, agreed):
    driver = room.add("%2")
    comment(room, text="Name this better.\n```suggestion\nten\n```\nThanks.")
    assert held(room) == ["a.py"] and len(pairing.comments.unanswered(room.call())) == 1
    hand(room, ["f1"])
    [handed] = [ask.text for ask in driver.asks]
    assert "### f1 [the human's comment] a.py:10\nName this better.\nThanks.\nThe code now:" in handed
    assert "10| mine ten" in handed and "Suggested in place of a.py:10:\n```\nten\n```" in handed

    repo.write("a.py", (repo.path / "a.py").read_text().replace("mine ten", "ten"))
    peer.will(MET)
    result = drive(room, diff=True, answers=DONE, pane="%1")
    asked = peer.asks[-1].text
    assert "as they were then:\n```\nmine ten\n```\nThe code now:" in asked and "10| ten" in asked
    assert "(driver): done. Renamed it." in asked
    assert (result.next, result.open_comments) == ("Go on: this topic is closed.", [])
    assert pairing.check.check(room.call()).passed
    [closed] = pairing.responses.closed_since_last_commit(room.call())
    assert [response.text for response in closed.responses] == ["Renamed it.", "it reads well now"]
    assert [totals.findings for totals in pairing.stats.stats(room.call())] == [0]
    repo.commit()
    assert pairing.responses.closed_since_last_commit(room.call()) == []


@pytest.mark.parametrize(
    "words",
    [
        "",
        "- f1 withdrawn",
        "- f1 not met: still vague",
        "- f1 standing: [note] a.py:10 Meh.",
        "f1 met, but no",
    ],
)
def test_only_a_peers_plain_word_settles_it(room, peer, agreed, words):
    comment(room)
    peer.script = lambda _: review("AGREE", words)
    result = drive(room, diff=True, answers=DONE)
    assert result.open_comments == ["f1"] and "Go on" not in result.next
    assert held(room) == ["a.py"] and pairing.comments.unanswered(room.call()) == []
    finding = room.store.findings.get("f1").finding
    assert (finding.message, finding.author, finding.severity) == ("Name this better.", "you", "error")


def test_neither_the_practice_peer_nor_half_a_panel_settles_it(room, peer, agreed):
    comment(room)
    room.add("%2", harness="practice").will(MET)
    drive(room, diff=True, pane="%2")
    peer.will(MET, MET)
    room.add("%3").will(review("AGREE", "- f1 not met: vague"))
    assert drive(room, diff=True, panel=["%1", "%3"]).open_comments == ["f1"]
    assert drive(room, diff=True, panel=["%1", "%3"]).open_comments == []


def test_an_agent_cannot_make_change_or_close_one(room, agreed):
    comment(room)
    for call, via in ((room.call("driver"), "cli"), (room.call(), "relayed")):
        for action, arguments in (
            (pairing.comments.add, (call, via, Location("a.py", 1, 1), "Mine.")),
            (pairing.comments.edit, (call, via, "f1", "Nothing.")),
            (pairing.findings.resolve_finding, (call, "f1", "dismissed", None, via)),
            (pairing.findings.resolve_finding, (call, "f1", "applied", None, via)),
            (pairing.findings.reopen, (call, "f1", via)),
        ):
            with pytest.raises(CrossagentError, match="Only the user"):
                action(*arguments)
    assert "is your user, the human" in findings_page(room.call("driver"), None, 0).next
    with pytest.raises(ValueError, match="no peer can be called"):
        Config.model_validate({"peer": {"You": {"agent": "codex"}}})


def test_no_approval_or_decision_overrules_it_but_taking_it_back_does(room, peer, agreed):
    comment(room)
    drive(room, diff=True, answers=DECLINED)
    pairing.escalations.escalate(room.call("driver"), Positions(question="Drop f1?"), None)
    pairing.escalations.decide(room.call(), "e1", "accept", None, "cli")
    approval = pairing.approval.approve(room.call(), "cli", True, [])
    assert [file.path for file in approval.still_refused] == ["a.py"]
    pairing.findings.resolve_finding(room.call(), "f1", "dismissed", via="cli")
    assert pairing.check.check(room.call()).passed
    room.discuss(diff=True)
    assert "Name this better" not in peer.asks[-1].text
    pairing.findings.reopen(room.call(), "f1", "cli")
    assert held(room) == ["a.py"] and len(pairing.comments.unanswered(room.call())) == 1


def test_a_word_on_the_old_text_does_not_settle_the_new(room, peer, agreed):
    comment(room)
    peer.thinks = True
    drive(room, diff=True, answers=DONE)
    pairing.comments.edit(room.call(), "cli", "f1", "Delete this.")
    peer.answer(MET)
    assert room.wait(room.call("driver")).open_comments == ["f1"]
    assert [tracked.finding.message for tracked in pairing.comments.unanswered(room.call())] == [
        "Delete this."
    ]


def test_it_holds_its_own_file_or_else_the_whole_change(room, repo, agreed):
    (repo.path / "new.py").write_text("x = 1\n")
    room.discuss(diff=True)
    comment(room, "new.py:1")
    repo.git("add", "a.py")
    assert (held(room), held(room, "staged")) == (["new.py"], [])
    (repo.path / "new.py").unlink()
    assert held(room) == ["a.py"]
    pairing.findings.resolve_finding(room.call(), "f1", "dismissed", via="cli")
    repo.write(".git/info/exclude", "local.py\n")
    repo.write("local.py", "x = 1\n")
    for place in ("app.py:2", "local.py:1"):
        made = comment(room, place)
        assert held(room) == held(room, "staged") == ["a.py"]
        pairing.findings.resolve_finding(room.call(), made.id, "dismissed", via="cli")


def test_it_follows_edits_commits_renames_and_branches_for_a_year(room, repo, peer, sleep):
    repo.commit({"a.py": "".join(f"line {number}\n" for number in range(1, 21))})
    comment(room)
    repo.git("switch", "-qc", "work")
    repo.commit({"a.py": "".join(f"line {number}\n" for number in range(-1, 21))})
    assert places(room) == ["a.py:12"]
    repo.git("mv", "a.py", "né w[1].py")
    repo.git("commit", "-qm", "Rename")
    repo.git("switch", "-q", "main")
    assert places(room) == []
    repo.commit({"other.py": "x = 1\n"})
    repo.git("rebase", "-q", "main", "work")
    repo.git("branch", "-m", "renamed")
    sleep(24 * 364)
    assert places(Room(repo.path)) == ["né w[1].py:12"]
    room.discuss(diff="main")
    assert "[the human's comment] né w[1].py:12" in peer.asks[-1].text
    assert [topic.topic for topic in pairing.history.topics(room.call())] == ["t1"]
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "renamed")
    assert places(room) == ["né w[1].py:12"]


@pytest.mark.parametrize("diff", [True, False])
def test_a_driver_may_only_answer(room, peer, diff):
    comment(room, "app.py:2", "Why not `sum`?")
    peer.will(MET)
    assert drive(room, diff=diff, answers=DECLINED).open_comments == []
    assert "(driver): not changed. The API needs this name." in peer.asks[0].text


def test_the_answer_is_kept_where_there_is_no_peer(room, peer):
    comment(room, "app.py:2")
    peer.is_gone = True
    with pytest.raises(CrossagentError):
        drive(room, answers=DONE)
    assert pairing.comments.unanswered(room.call()) == [] and places(room) == ["app.py:2"]


def test_a_comment_on_a_plan_outlasts_its_implementation(room, repo, peer):
    room.discuss("Cache the totals in a global.", kind="plan", by=room.call("driver"))
    pairing.comments.add_to_plan(room.call(), "neovim", "t1", "No globals.", "in a global")
    drive(room, answers=DECLINED)
    (repo.path / "app.py").write_text("TOTALS = {}\n")
    drive(room, diff=True)
    assert "No globals.\n\nOn the plan:\n> in a global" in peer.asks[-1].text
    assert held(room) == ["app.py"]


def test_secrets_are_neither_stored_nor_sent(room, repo, peer):
    token = "ghp_" + secrets.token_hex(18)
    (repo.path / ".env").write_text("HOST=internal-name\n")
    (repo.path / "keys.py").write_text(f'TOKEN = "{token}"\n')
    comment(room, ".env:1", "Use another host.")
    comment(room, "keys.py:1", f"Revoke {token}")
    for place in (".env:1", "keys.py:1"):
        with pytest.raises(CrossagentError, match="no suggestion"):
            comment(room, place, "```suggestion\nHOST=internal-name2\n```")
    room.discuss("Look.")
    driver = room.add("%2")
    hand(room, ["f1", "f2"])
    stored = b"".join(file.read_bytes() for file in room.store.folder.iterdir()).decode("latin-1")
    for text in (stored, peer.asks[0].text, driver.asks[0].text):
        assert "Use another host." in text and token not in text and "internal-name" not in text


def test_a_file_as_people_save_it_in_a_repository_with_no_commit(tmp_path):
    room = Room(Repo.create(tmp_path / "new").path)
    (room.repo / "a.py").write_bytes("\ufeffcafé = 1\r\nb = 2\r\n".encode())
    tracked = comment(room, "a.py:1", "```suggestion\r\ncafe = 1\r\n```")
    assert (tracked.cited.cited, tracked.finding.suggestion) == (["café = 1"], "cafe = 1")
    pairing.approval.approve(room.call(), "cli", True, [])
    assert held(room) == ["a.py"]


@pytest.mark.parametrize(
    ("place", "text", "error"),
    [
        ("app.py", "x", "no range of lines"),
        ("app.py:0", "x", "no range of lines"),
        ("app.py:2-1", "x", "no range of lines"),
        ("app.py:3", "x", "no app.py:3"),
        ("nope.py:1", "x", "does not exist"),
        ("../x.py:1", "x", "not a file of this worktree"),
        (".git/config:1", "x", "not a file of this worktree"),
        ("app.py:1", " \n", "is empty"),
        ("app.py:1", "```suggestion\nx", "close it"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(room, place, text, error):
    with pytest.raises(CrossagentError, match=error):
        comment(room, place, text)
    assert not room.store.folder.exists()


def test_an_answer_alone_sends_no_agreed_code_and_a_no_takes_back_no_agreement(room, repo, peer, agreed):
    comment(room)
    peer.will(review("ADJUST", "- f1 not met: vague"), MET)
    assert drive(room, diff=True, answers=DECLINED).verdict == "ADJUST"
    assert "mine forty" not in peer.asks[-1].text and "10| mine ten" in peer.asks[-1].text
    assert drive(room, answers=DECLINED).next == "Go on: this topic is closed."
    assert "(peer): not met. vague" in peer.asks[-1].text
    assert pairing.check.check(room.call()).passed


def test_the_record_and_the_status_tell_it_from_a_peers_error(room, repo, peer):
    comment(room, "app.py:2", "Why not <b>`sum`</b>?")
    assert "- [ ] `app.py:2` Why not &lt;b>`sum`&lt;/b>? — **open**" in pairing.export.branch_record(
        room.call()
    )
    [status] = pairing.status.status(room.call(), lambda _: room.call(), lambda _: (True, False, []))
    assert facts(status)[0] == "1 open finding (1 comment of yours)"
    peer.will(MET)
    drive(room, answers=DECLINED)
    for text in (pairing.export.branch_record(room.call()), pairing.export.conversations(room.call())):
        assert "**met**\n  - an agent (driver): not changed. The API needs this name.\n  - scripted" in text
    assert pairing.history.forget(room.call()) == 1 and room.store.findings.all() == []


@pytest.mark.parametrize("target", ["main", "--detach"])
def test_it_goes_where_its_uncommitted_lines_are_reviewed(room, repo, peer, on_a_branch, target):
    edit(repo, 10, "mine ten")
    comment(room)
    repo.git("switch", "-q", target)
    assert drive(room, diff=True).open_comments == ["f1"]
    assert "Name this better." in peer.asks[-1].text and held(room) == ["a.py"]


def test_it_stays_out_of_other_work_on_its_file(room, repo, on_a_branch):
    edit(repo, 10, "mine ten")
    comment(room)
    repo.commit()
    repo.git("switch", "-q", "main")
    edit(repo, 40, "other work")
    assert drive(room, diff=True).open_comments == []
    assert pairing.check.check(room.call()).passed


@pytest.mark.parametrize("place", ["a.py:10", "app.py:2"])
def test_it_holds_agreed_work_on_another_branch_and_can_be_met_there(room, repo, peer, agreed, place):
    comment(room, place)
    repo.git("switch", "-q", "--detach")
    assert held(room) == ["a.py"]
    peer.will(MET)
    drive(room, diff=True, answers=DECLINED)
    assert pairing.check.check(room.call()).passed


def test_a_squash_merge_does_not_lose_it(room, repo, peer, agreed):
    comment(room)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "work")
    repo.git("branch", "-qD", "work")
    assert held(room, "staged") == ["a.py"]
    replace(repo, "mine ten", "ten")
    assert drive(room, diff=True, answers=DONE).open_comments == ["f1"]


@pytest.mark.parametrize("looks_meanwhile", [True, False])
def test_it_stays_with_stashed_work_during_a_hotfix(room, repo, looks_meanwhile):
    repo.commit({"a.py": BASE})
    edit(repo, 10, "mine ten")
    comment(room)
    repo.git("stash", "-q")
    repo.git("switch", "-qc", "hotfix")
    assert not looks_meanwhile or places(room) == []
    repo.commit({"fix.py": "x = 1\n"})
    repo.git("switch", "-q", "main")
    repo.git("stash", "pop", "-q")
    assert places(room) == ["a.py:10"]
    repo.git("switch", "-qc", "work")
    assert places(room) == ["a.py:10"]


def test_the_code_from_before_its_fix_does_not_pass(room, repo, peer, agreed):
    repo.git("add", "a.py")
    comment(room)
    replace(repo, "mine ten", "ten")
    peer.will(MET)
    drive(room, diff=True, answers=DONE)
    assert held(room, "staged") == ["a.py"] and "git add" in pairing.check.check(room.call()).next
    replace(repo, "ten\n", "mine ten\n")
    assert held(room) == ["a.py"] and "make it again" in pairing.check.check(room.call()).next
    pairing.findings.resolve_finding(room.call(), "f1", "dismissed", via="cli")
    assert pairing.check.check(room.call()).passed


def test_it_outlasts_the_cap_and_can_be_met_after_the_decision(room, peer, agreed):
    comment(room)
    peer.will(*[review("ADJUST", "- f1 not met: vague")] * 3, MET)
    results = [drive(room, diff=True, answers=DECLINED) for _ in range(3)]
    assert results[-1].status == "needs_human"
    pairing.escalations.decide(room.call(), "e1", "accept", None, "cli")
    assert held(room) == ["a.py"]
    drive(room, diff=True, answers=DECLINED)
    assert pairing.check.check(room.call()).passed


def test_its_topic_cannot_be_named(room):
    topic = comment(room, "app.py:2").topic
    for action in (pairing.history.history, pairing.history.forget, pairing.export.topic_record):
        with pytest.raises(CrossagentError, match="no topic"):
            action(room.call(), topic)


def test_its_lines_are_not_sent_once_their_file_is_withheld(room, repo, peer):
    repo.write("settings.txt", "[server]\nhost = internal-name\n")
    comment(room, "settings.txt:2", "Use another host.\n```suggestion\nhost = internal-name2\n```")
    (repo.path / "settings.txt").rename(repo.path / ".env")
    room.discuss("Look.")
    assert "Use another host." in peer.asks[0].text and "internal-name" not in peer.asks[0].text


def test_twenty_on_minified_code_make_a_short_message_and_are_met_at_once(room, repo, peer):
    repo.commit({"min.js": "".join(f"var a{number} = [{'1, ' * 3000}];\n" for number in range(20))})
    ids = [comment(room, f"min.js:{line}").id for line in range(1, 21)]
    room.discuss("Look.")
    driver = room.add("%2")
    hand(room, ids)
    assert driver.asks[0].text.count("[the human's comment]") == 20 and len(driver.asks[0].text) < 60_000
    assert len(findings_page(room.call("driver"), None, 0).findings) == 20
    peer.will(review("AGREE", "\n".join(f"- {id_} met: fine" for id_ in ids)))
    answers = [Answer(id=id_, state="dismissed", reason="It is generated.") for id_ in ids]
    assert drive(room, answers=answers, pane="%1").open_comments == []
