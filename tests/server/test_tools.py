"""The real server over stdio, with a plain MCP client as the driver."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossagent import pairing
from tests.rig import Held, Say, review, until
from tests.rig.client import served

TOOLS = (
    "ping list_peers brief discuss wait_reply cancel findings check escalate wait_decision relay_decision "
    "history read"
)


@pytest.fixture(scope="module")
def server(stage):
    with served(stage.rig) as running:
        yield running


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_both_protocol_generations_get_a_short_tool_list_and_the_skill(rig, mode):
    with served(rig, mode) as server:
        tools = server.portal.call(server.client.list_tools).tools
        prompt = server.portal.call(server.client.get_prompt, "pair").messages[0].content.text
        assert server.client.protocol_version == {"legacy": "2025-11-25", "auto": "2026-07-28"}[mode]
        assert server.call("ping", wait_for_previous=True)["repo"] == str(rig.repo)
    assert [tool.name for tool in tools] == TOOLS.split()
    assert all("next" in tool.output_schema["properties"] for tool in tools)
    for_the_model = [
        tool.model_dump(exclude_none=True, by_alias=True, exclude={"output_schema"}) for tool in tools
    ]
    listed = json.dumps(for_the_model, separators=(",", ":"))
    assert len(re.findall(r"\w{1,8}|[^\w\s]{1,2}", listed)) < 2500  # counts more pieces than a tokenizer does
    assert prompt.startswith("# Pairing with crossagent")


@pytest.mark.slow
def test_check_names_what_is_not_agreed_and_brings_a_decision_that_has_waited(rig):
    (rig.repo / "app.py").write_text("changed\n")
    with served(rig) as server:
        server.call("escalate", question="Which?")
        rig.run("crossagent", "answer", "e1", "Neither.")
        result = server.call("check")
    assert (result["passed"], result["uncovered"][0]["path"]) == (False, "app.py")
    assert "Neither." in result["warnings"][0]


@pytest.mark.slow
def test_each_dead_end_says_what_to_do(rig):
    with served(rig) as server:
        assert "go on alone" in server.call("list_peers")["next"]
        assert "crossagent start" in server.error("discuss", message="Look.")
        assert "list_peers" in server.error("discuss", message="Look.", pane="%99")
        assert "list_peers" in server.error("discuss", message="Look.", pane="%0; kill-server")
        assert "No agent" in server.error("read", pane="%0")
        assert "Say what" in server.error("discuss", message=" \n")
        assert "topic a name" in server.error("escalate", question="Which?", topic="a\nb")
        assert "discuss first" in server.error("wait_reply")
        assert "no escalation" in server.error("relay_decision", decision="accept")
        rig.tmux("kill-server")
        until(lambda: rig.run("tmux", "has-session", check=False).returncode)
        ping = server.call("ping")
        assert (ping["mode"], "crossagent up" in ping["reason"]) == ("degraded", True)
        assert "crossagent up" in server.error("discuss", message="Look.")
    assert not (rig.repo / ".git/crossagent").exists()


@pytest.mark.slow
class TestWithAPeer:
    def test_a_caller_outside_tmux_must_name_its_peer(self, server, peer):
        assert server.call("ping")["mode"] == "degraded"
        assert "name the peer" in server.error("discuss", message="Look.")
        assert server.call("brief", pane=peer.pane)["briefed"]
        assert "Claude Code" in server.call("read", pane=peer.pane)["content"]

    @pytest.mark.parametrize("again", ["wait_reply", "discuss"])
    def test_a_slow_peer_gives_pending_then_the_reply_even_to_a_new_server(self, human, peer, again):
        held = Held(review("ADJUST", "Slow."))
        peer.model.will(held)
        call = {"message": "Look.", "pane": peer.pane}
        with served(human.rig) as first:
            pending = first.call("discuss", **call, timeout_ms=300)
            assert (pending["status"], "wait_reply" in pending["next"]) == ("pending", True)
            until(held.reached.is_set)
        held.release()
        with served(human.rig) as second:
            answer = second.call(again, **(call if again == "discuss" else {}))
            assert (answer["id"], answer["rationale"], len(peer.model.asks)) == (pending["id"], "Slow.", 1)
            assert second.call("discuss", message="Fixed.")["round"] == 2

    def test_a_long_wait_reports_progress(self, server, peer):
        held, heard = Held(review()), []
        peer.model.will(held)

        async def on_progress(progress, total, message):
            if not message.startswith("compiling"):  # as it is in the first review of a run
                heard.append(message)
                held.release()

        arguments = {"message": "Look.", "pane": peer.pane}
        server.portal.call(
            lambda: server.client.call_tool("discuss", arguments, progress_callback=on_progress)
        )
        assert re.match(rf"claude {peer.pane}: working \(\d+ s\)|working", heard[0])

    def test_a_long_review_is_paged_whole(self, server, peer):
        text = "\n".join(f"- app.py:1 {n}\t漢字" for n in range(1500))
        peer.model.will(review("ADJUST", text))
        result = server.call("discuss", message="Look.", pane=peer.pane)
        assert "history" in result["warnings"][0]
        rest = server.call("findings", id=result["id"], offset=len(result["findings"]))
        assert (rest["total"], rest["findings"][0]["message"]) == (1500, f"{len(result['findings'])}\t漢字")
        assert server.call("findings")["findings"][0]["id"] == result["findings"][0]["id"]
        whole, id_ = result["rationale"], result["id"]
        while result["next_offset"]:
            result = server.call("history", id=id_, offset=result["next_offset"])
            whole += result["rationale"]
        assert whole == text

    def test_a_driver_that_knows_only_discuss_is_always_told_what_to_call(self, server, peer):
        def discuss(*replies, **arguments):
            peer.model.will(*replies)
            return server.call("discuss", message=f"Step {len(peer.model.asks)}.", **arguments)

        assert discuss(review(), pane=peer.pane, kind="plan")["verdict"] == "AGREE"
        assert "discuss again" in discuss(Say("Hm."), Say("Hm."))["next"]
        assert "discuss" in discuss(review("OBJECT"))["next"]
        assert "the last" in discuss(review("ADJUST"))["next"]
        for stuck in (discuss(review("ADJUST", "Still no.")), discuss(), discuss(kind="question")):
            assert (stuck["status"], stuck["escalation"]["peer"]) == ("needs_human", "Still no.")
            assert "relay_decision" in stuck["next"] and "wait_decision" in stuck["next"]
        assert len(peer.model.asks) == 6
        assert server.call("relay_decision", decision="accept", note="Ship it.")["decided_via"] == "relayed"
        assert (discuss()["round"], "Ship it." in peer.model.asks[-1].text) == (1, True)
        past = server.call("history")
        assert [topic["status"] for topic in past["topics"]] == ["agreed", "decided", "agreed"]
        assert [decision["note"] for decision in past["decisions"]] == ["Ship it."]

    def test_the_history_is_this_branchs_unless_all_are_asked_for(self, server, human, peer):
        server.call("discuss", message="A plan.", kind="plan", pane=peer.pane)
        human.rig.run("git", "switch", "-q", "--detach")
        assert server.call("history")["topics"] == []
        [topic] = server.call("history", all=True)["topics"]
        assert (topic["branch"], topic["verdict"], "time" in topic) == ("main", "AGREE", True)

    def test_escalate_fills_in_the_open_one_but_not_the_peers_words(self, server, peer):
        peer.model.will(Say("REVIEW: Risky.\nQUESTION: Deploy *today*?\nPEER: Wait.\nVERDICT: ESCALATE"))
        raised = server.call("discuss", message="I will deploy.", pane=peer.pane)["escalation"]
        assert (raised["driver"], raised["driver_cost"]) == ("I will deploy.", "not stated")
        filled = server.call(
            "escalate", question="Fine?", driver_cost="An outage.", peer="Agrees.", peer_cost="A day."
        )
        fields = [filled[name] for name in ("id", "question", "driver_cost", "peer", "peer_cost")]
        assert fields == [raised["id"], "Deploy *today*?", "An outage.", "Wait.", "A day."]

    def test_of_decisions_made_at_once_one_stands_and_the_waiting_call_gets_it(self, server, human):
        raised = server.call("escalate", question="Which?", driver="This.", peer="That.", ref="app.py:1")
        assert server.call("wait_decision", timeout_ms=0)["status"] == "open"
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(server.call, "wait_decision")
            runs = list(
                pool.map(
                    lambda verb: human.rig.crossagent(verb, raised["id"], "--json"), ["accept", "reject"]
                )
            )
        assert sorted(run.returncode for run in runs) == [0, 1]
        assert {json.loads(run.stdout)["decision"] for run in runs} == {waiting.result()["decision"]}
        assert (
            pairing.escalations.decisions(human.caller)[0].decided_via == "relayed"
        )  # those commands had no terminal
