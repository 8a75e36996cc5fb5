"""Asks peers for a review. `discuss` reads as the steps in doc/architecture.md."""

from dataclasses import replace

from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.records import Review
from crossagent.model.topics import Round, TrackedEscalation
from crossagent.pairing import asking, drivers, obstacles, responses, rounds, topics
from crossagent.pairing.asking import Ask
from crossagent.pairing.call import Call
from crossagent.pairing.choosing import choose_peers
from crossagent.pairing.compose import Recipient, contents_for
from crossagent.pairing.present_code import with_present_code
from crossagent.pairing.restarts import renewed
from crossagent.pairing.reviews import present_escalation, review
from crossagent.pairing.roles import refuse_reviewer
from crossagent.pairing.stray_comments import bring_along, stray_comments
from crossagent.pairing.submission import gather_submission
from crossagent.pairing.wait import await_round, give_review
from crossagent.prompts.reviews import review_prompt
from crossagent.redaction import scanner
from crossagent.waiting import Wait


def discuss(call: Call, ask: Ask, wait: Wait) -> Review:
    """Get a review. Repeating a call joins the round that it made, and sends nothing."""
    # 1. Check the rules: who may drive now?
    refuse_reviewer(call)
    _await_scanner(call, wait)
    ask = replace(ask, topic=asking.topic_name(call, ask))
    drivers.adopt(call, ask.topic)
    if escalation := obstacles.blocking_escalation(call.store, call.driver):
        return _blocked_by(call, escalation)

    # 2. Find the branch and the topic.
    ask = asking.validated(call, ask)
    code = asking.named_code(call, ask)
    match = topics.find_topic(call, asking.topic_query(call, ask, code))
    if _only_answers_comments(call, ask, code, match):
        ask = replace(ask, kind="question")
        match = topics.find_topic(call, asking.topic_query(call, ask, code))

    # 3. Choose the peers. If a review of theirs is still unread, that is the answer.
    try:
        peers = choose_peers(call, ask, match)
    except CrossagentError:  # the human gets their answers even where there is no peer
        if answers := responses.to_comments(call.store, ask.answers):
            responses.take_answers(call, answers)
        raise
    fingerprint = ask.fingerprint(peers)
    if unread := obstacles.round_in_the_way(call.store, match, peers, fingerprint):
        return _join(call, unread, wait) if unread.digest == fingerprint else _not_sent(call, unread, wait)

    # 4. Gather the code that they have not agreed to, and keep its secrets from them.
    peers = [renewed(call, peer) for peer in peers]
    submission = gather_submission(call, ask, code, match, peers)
    strays = stray_comments(call, match.query.branch, code.change, [answer.id for answer in ask.answers])

    # 5. Store the round, unless another process has changed what the steps above relied on.
    with call.store.transaction():
        is_overtaken = match.is_outdated(call.store) or obstacles.blocking_escalation(call.store, call.driver)
        if not is_overtaken:
            bring_along(call, match.query.branch, strays)
            responses.take_answers(call, ask.answers)
            round_ = rounds.store_round(call, match, submission, peers, fingerprint)
    if is_overtaken:
        return discuss(call, ask, wait)
    call.desk.mark_as_driver()

    # 6. Wait, while each peer is sent what it has not seen.
    await_round(call, round_, wait)

    # 7. Present the review.
    return give_review(call, round_, wait)


def follow_up(call: Call, message: str, topic: str | None = None) -> Ask:
    """Return the arguments for the next round of a topic, by default the caller's latest."""
    if not topic and (last := call.store.rounds.latest_of(call.caller.key)):
        topic = last.topic
    if not call.store.topics.get(topic):
        raise call.refusal("no_topic_yet")
    return Ask(message, topic=topic)


def preview(call: Call, ask: Ask) -> tuple[str, list[Note]]:
    """Return the request as its peer would get it in a new conversation, and its warnings."""
    ask = asking.validated(call, replace(ask, message=ask.message.strip() or "…"))
    code = asking.named_code(call, ask)
    match = topics.find_topic(call, asking.topic_query(call, ask, code))
    try:
        peers = choose_peers(call, ask, match)
    except CrossagentError:  # the peer will be chosen when the request is sent
        peers = []
    submission = gather_submission(call, ask, code, match, peers)
    topic = match.topic or topics.new_topic(match.query, submission.message)
    topic.files = sorted({*topic.files, *submission.files})
    round_ = rounds.new_round(call, match.query.branch, topic, submission)
    anyone = Recipient(PeerAddress(harness=""))
    contents = contents_for(call.store, topic, round_, submission.attachments, anyone)
    comments = responses.comments_for(call.store, round_)
    with_code = with_present_code(call.store, call.workspace, call.redactor, comments)
    return review_prompt("", replace(contents, brief=False, comments=with_code)).body, submission.warnings


def _only_answers_comments(call: Call, ask: Ask, code: asking.NamedCode, match: topics.TopicMatch) -> bool:
    """Return whether a call starts a topic with nothing but answers to comments. That implements no plan."""
    if ask.kind or ask.topic or code.files or match.topic or match.predecessor:
        return False
    return bool(ask.answers) and len(responses.to_comments(call.store, ask.answers)) == len(ask.answers)


def _await_scanner(call: Call, wait: Wait) -> None:
    """Wait for the secret scanner's first compile. Nothing may go unscanned, so there is no timeout."""
    if scanner.must_compile():
        loading = scanner.load_in_background()
        for _ in replace(wait, seconds=None).ticks():
            if not loading.is_alive():
                return
            wait.report(call.say(Note("compiling")))


def _blocked_by(call: Call, escalation: TrackedEscalation) -> Review:
    """Return the result of a call that an open escalation stops, with the review that raised it if unread."""
    drivers.note_told(call, escalation.id)
    unread = [
        round_
        for round_ in call.store.rounds.unread()
        if round_.escalation == escalation.id and not round_.aside
    ]
    if unread:
        rounds.mark_read(call.store, unread[0].id)
        result = review(call, unread[0].id)
    else:
        shown = present_escalation(call, escalation)
        result = Review(status="needs_human", escalation=shown, topic=shown.topic)
    result.sent = False
    result.next = present_escalation(call, escalation).next
    result.warnings.append(call.say(Note("locked", escalation.id)))
    return result


def _join(call: Call, earlier: Round, wait: Wait) -> Review:
    """Wait for the round that this same call made before. Say so if the code has changed since."""
    call.desk.mark_as_driver()
    await_round(call, earlier, wait)
    result = give_review(call, earlier, wait, is_repeat=True)
    if result.stale:
        _mark_unsent(call, result, Note("old_code", earlier.id), Note("resend_code"))
    return result


def _not_sent(call: Call, earlier: Round, wait: Wait) -> Review:
    """Return an earlier round's review at once, in place of one for a new message that was not sent."""
    no_wait = replace(wait, seconds=0)
    await_round(call, earlier, no_wait)
    result = give_review(call, earlier, no_wait)
    _mark_unsent(call, result, Note("old_message", earlier.id), Note("resend_message"))
    return result


def _mark_unsent(call: Call, result: Review, warning: Note, advice: Note) -> None:
    result.sent = False
    result.warnings.append(call.say(warning))
    if result.status != "needs_human":
        result.next = call.say(Note("await_earlier") if result.status == "pending" else advice)
