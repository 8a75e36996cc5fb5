"""Decides what a request must say, given what the peer is known to remember."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.interdiff import delta
from crossagent.changes.workspace import locate
from crossagent.model import rules
from crossagent.model.attachments import Attachment
from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.requests import Carried, Request
from crossagent.model.text import digest
from crossagent.model.topics import Round, Topic
from crossagent.pairing import memory, responses
from crossagent.pairing.present_code import as_asked_about, with_present_code
from crossagent.pairing.renewal import findings_to_list
from crossagent.prompts import decisions, remarks, reminders, reviews
from crossagent.prompts.copies import OffDisk
from crossagent.prompts.evidence import Shell
from crossagent.prompts.prompt import Prompt
from crossagent.prompts.reviews import AgreedPlan, Contents, Exchange
from crossagent.redaction.redactor import Redactor
from crossagent.store import Store
from crossagent.transports.base import Ready

_MOST_RECAPPED = 6  # earlier answers or amendments; the human's topics have no cap on rounds


class Recipient(NamedTuple):
    """A peer, and what it knows without being told."""

    peer: PeerAddress
    conversation: str | None = None  # the one that it was briefed in and is still in
    loaded_guidelines: Collection[str] = ()  # the files that it reads by itself
    elsewhere: str | None = None  # its worktree, where that is not the driver's
    panel: Collection[str] = ()  # the handles of the round's other peers
    shell: Shell = Shell()
    off_disk: OffDisk | None = None  # where it finds the reviewed files, if the worktree has others


class Composed(NamedTuple):
    """A prompt, the record of what it carries, and warnings for the driver."""

    prompt: Prompt | None  # a reset has none
    carried: Carried
    notes: Sequence[Note] = ()


class _PastAnswer(NamedTuple):
    """An earlier round, and one request in it that got a verdict."""

    round: Round
    request: Request


def compose(
    store: Store, redactor: Redactor, request: Request, ready: Ready, off_disk: OffDisk | None
) -> Composed:
    """Return the prompt that this request sends to a peer that is ready for it."""
    nonce = request.nonce
    conversation = None if request.retry.whole else ready.conversation
    findings = [*filter(None, map(store.findings.get, request.about))]
    if request.purpose == "reset":
        return Composed(None, Carried())
    if request.purpose == "brief":
        return Composed(reviews.brief_prompt(nonce), Carried(brief=True))
    if request.purpose == "hand":
        handed = with_present_code(store, locate(Path(request.worktree)), redactor, findings)
        return Composed(remarks.hand_prompt(nonce, request.worktree, handed, request.words), Carried())
    if request.purpose == "ask":
        about = [as_asked_about(store, redactor, tracked) for tracked in findings]
        return Composed(
            remarks.ask_prompt(nonce, about, request.words, off_disk), Carried(assumes=conversation)
        )
    if request.tells_of:
        outcome = rules.outcome_line(store.requests.of_round(request.tells_of))
        return Composed(reminders.unread_prompt(nonce, request.tells_of, outcome), Carried())
    if decided := store.escalations.get(request.decision):
        return Composed(decisions.notice_prompt(nonce, decided.escalation), Carried(decisions=[decided.id]))
    if request.retry.asks_for_block:
        carried = Carried(assumes=request.retry.conversation, findings=request.retry.findings)
        return Composed(reviews.retry_prompt(nonce, carried.findings, off_disk), carried)
    return _compose_review(store, redactor, request, ready, conversation, off_disk)


def _compose_review(
    store: Store,
    redactor: Redactor,
    request: Request,
    ready: Ready,
    conversation: str | None,
    off_disk: OffDisk | None,
) -> Composed:
    round_ = store.rounds.get(request.round)
    topic = round_ and store.topics.get(round_.topic)
    assert round_ and topic
    elsewhere = _other_worktree(ready.folder, Path(topic.worktree))
    recipient = Recipient(
        peer=request.peer,
        conversation=conversation,
        loaded_guidelines=() if elsewhere else ready.loaded_guidelines,
        elsewhere=elsewhere,
        panel={other.peer.handle for other in store.requests.of_round(round_.id) if other.id != request.id},
        shell=_shell_of(ready),
        off_disk=off_disk,
    )
    contents = contents_for(store, topic, round_, store.attachments(round_.id), recipient)
    comments = responses.comments_for(store, round_) if request.peer.is_real else []
    if comments:
        with_code = with_present_code(store, locate(Path(round_.worktree)), redactor, comments)
        contents = replace(contents, comments=with_code)
    carried = Carried(
        brief=contents.brief,
        decisions=[escalation.id for escalation in contents.decisions],
        rules=[digest(guideline.text) for guideline in contents.guidelines],
        findings=[finding.id for finding in contents.findings] + [tracked.id for tracked in comments],
        assumes=conversation if contents.remembers else None,
    )
    notes = []
    if (
        elsewhere
        and not (off_disk and off_disk.copy)
        and any(attachment.is_code for attachment in contents.attachments)
    ):
        notes.append(Note("other_worktree", elsewhere))
    return Composed(reviews.review_prompt(request.nonce, contents), carried, notes)


def _shell_of(ready: Ready) -> Shell:
    if not ready.sandbox:
        return Shell(allowed_commands=ready.allowed_commands)
    return Shell(True, ready.allowed_commands, can_read_history=not ready.sandbox.hides_history)


def contents_for(
    store: Store, topic: Topic, round_: Round, attachments: list[Attachment], recipient: Recipient
) -> Contents:
    """Return what a request for a review tells this peer, leaving out all that it remembers."""
    branch = store.branches.get(round_.branch) or Branch(name=None)
    past_answers = _past_answers(store, store.rounds.of_topic(topic.id))
    remembered = [past.round for past in past_answers if _remembers(recipient, past.request)]
    forgotten = [past for past in past_answers if past.round not in remembered]
    of_work = _past_answers(store, store.rounds.of_work(branch)[::-1]) if recipient.conversation else []
    still_known = [past for past in of_work if _remembers(recipient, past.request)]
    # A peer that is not real keeps no code from one round to the next.
    is_sent_all = round_.whole or not recipient.peer.is_real
    compared_with = [] if is_sent_all else remembered or _left_unagreed(still_known)
    code, is_delta = _unseen_code(store, round_, attachments, compared_with)
    code += _forgotten_quotes(store, [past.round.id for past in forgotten], attachments)
    kind = round_.kind or topic.kind
    findings = findings_to_list(store, topic, round_, attachments, recipient.peer, recipient.panel)
    dismissed = [] if remembered else memory.dismissals(store, branch, attachments)
    plan = (
        memory.agreed_plan(store, branch, round_.task or topic.task)
        if kind != "plan" and not remembered
        else None
    )
    knows_plan = plan is not None and _knows(plan, still_known)
    return Contents(
        kind=kind,
        number=round_.number,
        cap=round_.cap,
        driver=topic.driver.label,
        worktree=topic.worktree,
        elsewhere=recipient.elsewhere,
        off_disk=recipient.off_disk,
        shell=recipient.shell,
        base=round_.base if round_.diff else None,
        message=round_.message,
        aside=round_.aside,
        task=round_.task or (None if remembered else topic.task or memory.task_of(store, branch)),
        plan=_plan_for(plan, knows_plan) if plan else None,
        agreed_files=_agreed_files(store, branch, round_, attachments, is_first=not remembered),
        attachments=code,
        brief=recipient.conversation is None,
        remembers=bool(remembered) or knows_plan or is_delta,
        rubric=all((past.kind or topic.kind) != kind for past in remembered)
        and all(past.round.kind != kind for past in still_known),
        delta=is_delta,
        guidelines=_unknown_guidelines(store, attachments, recipient),
        recap=[
            _exchange(past) for past in forgotten if past.request.peer.is_real or not recipient.peer.is_real
        ][-_MOST_RECAPPED:],
        findings=[tracked.finding for tracked in findings],
        dismissals=[tracked.finding for tracked in dismissed if tracked not in findings],
        decisions=memory.decisions_for(store, branch, topic, recipient.peer),
    )


def _past_answers(store: Store, rounds: list[Round]) -> list[_PastAnswer]:
    return [
        _PastAnswer(round_, request)
        for round_ in rounds
        for request in store.requests.of_round(round_.id)
        if round_.finished and rules.uses_round(request.answer.verdict)
    ]


def _left_unagreed(still_known: list[_PastAnswer]) -> list[Round]:
    """Return the round of the last diff that a peer saw in another topic, unless it agreed to that."""
    last = next((past for past in reversed(still_known) if past.round.diff), None)
    return [last.round] if last and last.request.answer.verdict != "AGREE" else []


def _knows(plan: memory.Plan, still_known: list[_PastAnswer]) -> bool:
    """Return whether a peer has reviewed a plan, or been sent it, in the conversation that it is still in."""
    last = plan.rounds[-1]
    return any(
        past.round.id == last.id or (past.round.created_at > last.created_at and past.round.kind != "plan")
        for past in still_known
    )


def _plan_for(plan: memory.Plan, is_known: bool) -> AgreedPlan:
    """Return a plan with its first message and its latest amendments, or with only its subject."""
    first, *amendments = (round_.message for round_ in plan.rounds)
    messages = [] if is_known else [first, *amendments[-_MOST_RECAPPED:]]
    return AgreedPlan(plan.topic.subject, messages, by_human=plan.topic.status == "decided")


def _agreed_files(
    store: Store, branch: Branch, round_: Round, attachments: list[Attachment], is_first: bool
) -> list[str]:
    """Return the files that are left out as agreed. A topic's first diff names the branch's others too."""
    left_out = [attachment.path for attachment in attachments if attachment.kind == "agreed"]
    if not is_first or not round_.diff or round_.whole:
        return left_out
    versions = store.snapshot(round_).versions
    changed = {version.path for version in versions}
    is_uncommitted = round_.base == round_.head  # so the branch's earlier work is not in the diff
    earlier = [path for path in memory.agreed_files(store, branch) if is_uncommitted and path not in changed]
    return sorted({*left_out, *earlier})


def _remembers(recipient: Recipient, request: Request) -> bool:
    """Return whether the recipient answered this request, in the conversation that it is still in."""
    if not recipient.conversation or request.peer.key != recipient.peer.key:
        return False
    return request.answer.conversation == recipient.conversation


def _exchange(past: _PastAnswer) -> Exchange:
    answer = past.request.answer
    return Exchange(
        past.round.number, past.round.message, str(past.request.peer), answer.verdict, answer.rationale
    )


def _other_worktree(folder: Path | None, worktree: Path) -> str | None:
    """Return the worktree that a peer's folder is in, or None if that is the driver's."""
    if not folder:
        return None
    there = locate(folder)
    is_here = there.worktree == worktree or (not there.git_dir and there.worktree.is_relative_to(worktree))
    return None if is_here else str(there.worktree)


def _unseen_code(
    store: Store, round_: Round, attachments: list[Attachment], remembered: list[Round]
) -> tuple[list[Attachment], bool]:
    """Return the code that this peer has not seen, and whether its diff is a delta from an earlier one."""
    seen = {past.id: store.attachments(past.id) for past in remembered}
    # The latest that it saw under each title: a file may have changed and changed back.
    last_seen = {(shown.kind, shown.title): shown.text for of_round in seen.values() for shown in of_round}

    def is_repeat(attachment: Attachment) -> bool:
        came_unasked = attachment.inherited or attachment.kind == "commits"
        return came_unasked and last_seen.get((attachment.kind, attachment.title)) == attachment.text

    code = [
        attachment for attachment in attachments if not attachment.is_guideline and not is_repeat(attachment)
    ]
    last_diff = next((past for past in reversed(remembered) if past.diff), None)
    if round_.diff and last_diff:
        files = {attachment.path for attachment in code}
        is_same_diff = (last_diff.topic, last_diff.base) == (round_.topic, round_.base)
        # Of a diff in another topic or from another base, only the files that come up again are of interest.
        earlier = [patch for patch in seen[last_diff.id] if is_same_diff or patch.path in files]
        if is_same_diff or any(patch.kind == "diff" for patch in earlier):
            return delta(earlier, code), True
    return code, False


def _forgotten_quotes(store: Store, round_ids: list[str], present: list[Attachment]) -> list[Attachment]:
    """Return the lines that earlier rounds quoted, from files of which this round has nothing newer."""
    quotes: list[Attachment] = []
    for round_id in reversed(dict.fromkeys(round_ids)):
        paths = {attachment.path for attachment in (*present, *quotes) if attachment.is_code}
        for earlier in store.attachments(round_id):
            if earlier.kind in ("ref", "selection") and earlier.path not in paths:
                quotes.append(earlier.model_copy(update={"title": f"{earlier.title}, from an earlier round"}))
    return quotes


def _unknown_guidelines(
    store: Store, attachments: list[Attachment], recipient: Recipient
) -> list[Attachment]:
    """Return the guidelines that this peer has neither loaded nor been sent, each text once."""
    guidelines = [attachment for attachment in attachments if attachment.is_guideline]
    known = {
        digest(guideline.text)
        for guideline in guidelines
        if guideline.path in recipient.loaded_guidelines and not guideline.rewritten
    }
    briefing = store.briefings.get(recipient.peer.key)
    if briefing and recipient.conversation and briefing.conversation == recipient.conversation:
        known.update(briefing.rules)
    unknown = []
    for guideline in guidelines:
        if digest(guideline.text) not in known:
            known.add(digest(guideline.text))
            unknown.append(guideline)
    return unknown
