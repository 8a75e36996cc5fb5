"""Reasons, warnings and advice, as values. `crossagent/wording.toml` has the English for each kind."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, SkipValidation

from crossagent.protocol.records import Record

PeerState = Literal["busy", "starting", "dialog", "blocked", "shell_mode", "draft", "unknown_screen"]
Unsent = Literal["unsent", "behind", "held_back", "unreadable", "input_changed", "idle_regex"]
Underway = Literal["working", "background_task", "retrying", "stalled", "awaits_human"]
Silence = Literal["not_taken", "enter_not_taken", "no_answer", "ended_in_silence", "gave_up", "nobody_waited"]
Failure = Literal["peer_failed", "unreachable", "circle", "exited", "exited_in_send", "cancelled"]
BrokenTurn = Literal["interrupted", "taken_back", "typed_over", "api_error", "screen_error"]
OnReply = Literal["not_attached", "changed_conversation", "typed_into", "afterword", "peer_wrote"]
OnScreen = Literal["no_transcript", "no_module", "scrolled_off"]
OnCode = Literal["masked", "no_kingfisher", "partly_shown"]
OnCall = Literal["already_ended", "already_decided", "decided_meanwhile", "locked", "old_message", "old_code"]
AfterVerdict = Literal["AGREE", "ADJUST", "OBJECT", "UNPARSED", "last_round", "panel_incomplete", "decided"]
AfterStatus = Literal["pending", "stuck", "failed", "needs_human", "undecided", "after_cancel"]
AfterRepeat = Literal["await_earlier", "resend_message", "resend_code", "brief_again", "discuss"]
AfterPing = Literal["needs_tmux", "pane_lost", "tell_pane", "list_peers", "only_the_screen"]
AfterListing = Literal["no_peer", "may_be_listed", "keep_peer", "pick_peer", "all", "look_closer", "more"]
BadInput = Literal["empty_message", "empty_question", "empty_answer", "long_message", "long_field"]
BadChoice = Literal[
    "bad_topic_name", "bad_offset", "bad_lines", "pane_and_panel", "own_pane", "several_peers"
]
NotFound = Literal["no_topic", "no_review", "no_finding", "no_escalation", "no_decision", "name_the_peer"]
NotNow = Literal["no_topic_yet", "no_review_yet", "no_escalation_yet", "clears_driver", "cannot_clear"]
NotYours = Literal["others_request", "others_escalation", "human_withdraws", "human_forgets", "is_reviewing"]

Refusal = BadInput | BadChoice | NotFound | NotNow | NotYours
Reason = PeerState | Unsent | Underway | Silence | Failure | BrokenTurn
Advice = AfterVerdict | AfterStatus | AfterRepeat | AfterPing | AfterListing
# "text" is English from elsewhere: an error's message, or what an earlier release stored.
NoteKind = Reason | OnReply | OnScreen | OnCode | OnCall | Advice | Refusal | Literal["text"]


class Note(Record):
    model_config = ConfigDict(frozen=True)

    kind: Annotated[NoteKind, SkipValidation]  # a later release may have stored a kind of its own
    detail: str = ""
    cause: "Note | None" = None

    def __init__(self, kind: NoteKind, detail: object = "", cause: "Note | None" = None, **more: Any) -> None:
        super().__init__(**more | {"kind": kind, "detail": str(detail), "cause": cause})

    @property
    def is_stuck(self) -> bool:
        """Whether it tells of something that will not pass by itself."""
        is_own = self.kind in ("unreadable", "input_changed", "enter_not_taken")
        return is_own or bool(self.cause and self.cause.is_stuck)
