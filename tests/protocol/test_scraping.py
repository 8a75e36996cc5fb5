from crossagent.protocol.scraping import scrape, verdict_digest

NONCE = "0123456789ab"
OLD = "● REVIEW: an older one\n  VERDICT: AGREE\n"


def test_only_what_follows_the_request_counts():
    echo = f"> [crossagent {NONCE}] look\n  [end of crossagent 012345\n  6789ab]\n"
    screen = f"{OLD}{echo}● REVIEW:\n  New.\n  VERDICT: OBJECT\n"
    assert scrape(screen, NONCE, verdict_digest(OLD)).text == "REVIEW:\nNew.\nVERDICT: OBJECT"


def test_an_old_verdict_with_no_sign_of_the_request_is_nothing():
    assert scrape(f"{OLD}> ", NONCE, verdict_digest(OLD)) is None


def test_a_reply_that_fills_the_screen_is_marked_as_cut():
    shown = scrape("  the end of it\n  VERDICT: ADJUST\n", NONCE, verdict_digest(OLD))
    assert (shown.text, shown.cut) == ("REVIEW:\nthe end of it\nVERDICT: ADJUST", True)
