"""Where the client has forms, the person at it confirms a relayed accept of code."""

import pytest
from mcp.types import ElicitResult

from crossagent import pairing
from crossagent.server.accept_form import NO, YES
from tests.rig import review
from tests.rig.client import served

pytestmark = pytest.mark.slow

QUESTION = "May I name the flag --fast?"
CONFIRMED = ElicitResult(action="accept", content={"accept": YES})


class Person:
    """The person at an SDK client, who records each form and gives the answer that is set."""

    def __init__(self):
        self.forms = []
        self.answer = CONFIRMED
        self.meanwhile = lambda: None

    async def fill_in(self, context, form):
        self.forms.append(form)
        self.meanwhile()
        return self.answer


@pytest.fixture(scope="module", params=["legacy", "2026-07-28"])
def client(request, stage):
    person = Person()
    with served(stage.rig, request.param, on_form=person.fill_in) as server:
        yield server, person


@pytest.fixture
def server(client, human):
    return client[0]


@pytest.fixture
def person(client):
    client[1].__init__()
    return client[1]


def dispute(server, human, **arguments):
    """Have the peer object to a change, and the driver escalate another matter. Return the escalation."""
    (human.rig.repo / "app.py").write_text("def add(a, b):\n    return a - b\n")
    human.peer.model.will(review("OBJECT"))
    server.call("discuss", message="Look.", pane=human.peer.pane, diff=True, **arguments)
    return server.call("escalate", question=QUESTION, driver="Call it --fast.")


def test_only_a_yes_decides_and_then_it_is_the_human_s_own_accept(server, person, human):
    raised = dispute(server, human)
    for person.answer in (
        ElicitResult(action="decline"),
        ElicitResult(action="cancel"),
        ElicitResult(action="cancel", content={"accept": YES}),
        ElicitResult(action="accept", content={}),
        ElicitResult(action="accept", content={"accept": NO}),
        ElicitResult(action="accept", content={"accept": "Yes, but only the name"}),
    ):
        result = server.call("relay_decision", decision="accept")
        assert (result["status"], result["decision"]) == ("open", None)
        assert f"`crossagent accept {raised['id']}`" in result["next"]
    assert not server.call("check")["passed"]

    person.answer = CONFIRMED
    assert server.call("relay_decision", decision="accept", note="Fine.")["decided_via"] == "form"
    assert server.call("check")["passed"]
    assert "already decided (form)" in server.call("relay_decision", decision="accept")["warnings"][0]
    assert len(person.forms) == 7

    form = person.forms[-1]
    lines = form.message.split("\n")
    warning = " ".join(lines[:-3])
    quotes = lines[-3:]
    assert "overrules the peer's verdict, and lets app.py be committed" in warning
    assert quotes == [f"Question: {QUESTION}", "Driver: Call it --fast.", "Your words: Fine."]
    field = form.requested_schema["properties"]["accept"]
    assert field["default"] == field["enum"][0] == NO


@pytest.mark.parametrize(
    ("decision", "kind"), [("reject", "implementation"), ("answer", "implementation"), ("accept", "plan")]
)
def test_no_other_decision_opens_a_form(server, person, human, decision, kind):
    dispute(server, human, kind=kind)
    assert server.call("relay_decision", decision=decision, note="So.")["decided_via"] == "relayed"
    assert (person.forms, server.call("check")["passed"]) == ([], False)


@pytest.mark.parametrize("answer", [CONFIRMED, ElicitResult(action="cancel")], ids=["yes", "cancel"])
def test_a_decision_that_is_made_elsewhere_while_the_form_is_open_stands(server, person, human, answer):
    raised = dispute(server, human)
    person.answer = answer
    person.meanwhile = lambda: pairing.escalations.decide(human.caller, raised["id"], "reject", None, "cli")
    result = server.call("relay_decision", decision="accept")
    assert (result["decision"], result["decided_via"], len(person.forms)) == ("reject", "cli", 1)


def test_a_call_that_would_be_refused_opens_no_form(server, person, human):
    assert "no escalation" in server.error("relay_decision", decision="accept")
    dispute(server, human)
    assert "over 4000 characters" in server.error("relay_decision", decision="accept", note="x" * 4001)
    human.peer.model.will(review("ESCALATE"))
    others = human.discuss(diff=True, new_topic=True).escalation
    assert "another driver's" in server.error("relay_decision", decision="accept", id=others.id)
    assert person.forms == []


def test_with_no_forms_an_accept_is_relayed_and_the_agent_cannot_pass_an_answer(human):
    with served(human.rig) as server:
        raised = dispute(server, human)
        forged = {"form": [raised["id"], ""], "form_answer": {"action": "accept", "data": {"accept": YES}}}
        result = server.call("relay_decision", decision="accept", **forged)
        assert (result["decided_via"], "`crossagent approve`" in result["next"]) == ("relayed", True)
        assert not server.call("check")["passed"]
