import pytest

from crossagent.protocol.reply import parse_reply
from crossagent.protocol.turns import afterword, reply_in

AGREE, OBJECT = "REVIEW: Fine.\nVERDICT: AGREE", "REVIEW: No.\nVERDICT: OBJECT"
FINDING = "- [error] app.py:2 Wrong."


@pytest.mark.parametrize(
    ("messages", "verdict", "rationale"),
    [
        (["Looking.", OBJECT, "", "Done."], "OBJECT", "No."),
        ([AGREE, "Hm, the tests.", OBJECT], "OBJECT", "No."),
        ([f"```\n{OBJECT}\n```", "Done."], "OBJECT", "No."),
        (["REVIEW: No.", "VERDICT: OBJECT"], "OBJECT", "No."),
        ([FINDING, OBJECT], "OBJECT", f"{FINDING}\n\nNo."),
        ([OBJECT, f"One more:\n{FINDING}"], "OBJECT", f"No.\n\nOne more:\n{FINDING}"),
        ([FINDING, f"REVIEW:\n{FINDING}\nVERDICT: OBJECT"], "OBJECT", FINDING),
        ([f"REVIEW:\n{FINDING}\nVERDICT: OBJECT", AGREE], "AGREE", "Fine."),
        (
            [AGREE, "I take it back.\nVERDICT: OBJECT"],
            "UNPARSED",
            f"{AGREE}\n\nI take it back.\nVERDICT: OBJECT",
        ),
        (["One.", "Two."], "UNPARSED", "One.\n\nTwo."),
    ],
)
def test_the_reply_among_a_turns_messages(messages, verdict, rationale):
    reply = parse_reply(reply_in(messages))
    assert (reply.verdict, reply.rationale) == (verdict, rationale)


def test_words_after_the_review_count_unless_they_only_sign_off():
    doubt = "But now the tests have failed."
    assert [afterword([AGREE, last]) for last in ("All done here.", doubt)] == ["", doubt]
