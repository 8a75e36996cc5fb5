import re

from crossagent.model.notes import Note
from crossagent.wording import WORDS, say_to_person

TOOLS = "ping|brief|discuss|cancel|check|escalate|history|read"
FOR_AGENTS = re.compile(
    rf"list_peers|wait_reply|\w+_decision|\b[Cc]all ({TOOLS})\b"
    r"|(?<!crossagent )\bdiscuss\b|\b(the|your) user\b",
    re.IGNORECASE,
)
# A person is never refused these.
NEVER_SAID = {
    "human_approves",
    "not_confirmed",
    "human_forgets",
    "human_sets_auto",
    "human_withdraws",
    "others_escalation",
    "others_finding",
}


def test_a_person_is_told_of_no_tool_and_is_not_called_the_user():
    said = {kind: say_to_person(Note(kind, "x", Note("text", "y"))) for kind in WORDS.keys() - NEVER_SAID}
    assert {kind: words for kind, words in said.items() if FOR_AGENTS.search(words)} == {}
