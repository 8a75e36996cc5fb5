"""The kinds of notes that the core makes: warnings, advice and refusals."""

from typing import Literal

Pending = Literal[
    "unsent",
    "held_back",
    "awaits_save",
    "awaits_branch",
    "clearing",
    "working",
    "awaits_human",
    "nobody_waited",
    "compiling",
]
Failure = Literal["peer_failed", "unreachable", "cancelled", "all_closed", "typed_over", "out_of_turns"]
OnReply = Literal[
    "not_attached",
    "changed_conversation",
    "typed_into",
    "afterword",
    "empty_reply",
    "no_second_answer",
    "agreed_with_error",
    "proof_still_fails",
    "use_proofs",
]
OnPeer = Literal["other_worktree", "no_copy", "copy_unfinished", "fell_back", "no_fallback"]
OnCode = Literal[
    "masked", "no_kingfisher", "partly_shown", "hidden_from_peer", "unsaved", "stale", "not_compared"
]
OnQuote = Literal["quote_gone", "quote_unreadable"]
OnOtherBranch = Literal["no_branch", "commit_pruned", "text_not_in_git", "asked_elsewhere"]
OnCall = Literal["already_ended", "already_decided", "decided_meanwhile", "locked", "old_message", "old_code"]
OnCount = Literal["inherited_rounds"]
OnCheck = Literal["review_under_way", "stays_behind", "not_added"]
AfterVerdict = Literal["AGREE", "ADJUST", "OBJECT", "UNPARSED", "last_round", "panel_incomplete", "decided"]
AfterAgreement = Literal["review_again", "answer_errors"]
AfterStatus = Literal["pending", "stuck", "failed", "needs_human", "undecided", "after_cancel"]
AfterRepeat = Literal["await_earlier", "resend_message", "resend_code", "brief_again", "discuss"]
AfterPing = Literal["needs_tmux", "no_tmux", "pane_lost", "tell_pane", "list_peers", "only_the_screen"]
AfterListing = Literal[
    "no_peer", "only_named", "default_peer", "may_be_listed", "keep_peer", "pick_peer", "busy_drivers"
]
AfterHistory = Literal["all", "look_closer", "more"]
AfterCheck = Literal[
    "may_commit", "no_change", "get_review", "deal_with", "decide_first", "stage_first", "get_approval"
]
Uncovered = Literal[
    "unreviewed",
    "objected",
    "rejected",
    "escalated",
    "open_error",
    "unfixed_error",
    "seen_in_part",
    "asked_for_changes",
    "relayed_accept",
    "needs_approval",
    "half_renamed",
    "untracked_half",
    "other_staged",
]
Alert = Literal["calls_to_decide", "calls_to_dialog", "calls_to_read"]
BadInput = Literal[
    "empty_message", "empty_question", "empty_answer", "empty_remark", "long_message", "long_field"
]
BadChoice = Literal[
    "bad_topic_name", "bad_offset", "bad_lines", "pane_and_panel", "own_pane", "several_peers"
]
NotFound = Literal["no_topic", "no_review", "no_finding", "no_escalation", "no_decision", "name_the_peer"]
NotNow = Literal[
    "no_topic_yet", "change_gone", "no_review_yet", "no_escalation_yet", "clears_driver", "cannot_clear"
]
NotSo = Literal["not_failed", "no_pane", "author_gone", "no_driver", "several_drivers", "practice_finding"]
NotHere = Literal["not_checked_out", "withheld_text"]
NotYours = Literal["others_request", "others_escalation", "others_finding", "is_reviewing"]
OnlyHuman = Literal["human_withdraws", "human_forgets", "human_approves", "not_by_hand"]
NotApproved = Literal[
    "no_such_path", "outside_worktree", "nothing_to_approve", "unmerged", "save_first", "look_again"
]
NotWalked = Literal["no_live_side", "hunk_changed", "hunk_is_covered", "hunk_is_escalated"]
AfterApproval = Literal["has_no_change", "unsaved_not_approved", "now_passes", "no_change_to_approve"]
OnCard = Literal["covers_no_code", "covers_code", "overrules_peer", "counted_files", "accept_not_own"]
AfterCard = Literal["needs_human_on_code", "decided_without_code", "not_confirmed"]
OnComments = Literal[
    "comments_open", "answer_comments", "open_comment", "meet_comment", "before_comment", "include_fix"
]
BadComment = Literal[
    "human_comments",
    "empty_comment",
    "comment_needs_lines",
    "comment_needs_plan",
    "comment_outside",
    "comment_past_end",
    "bad_suggestion",
    "masked_suggestion",
    "not_a_comment",
    "own_comment",
    "nothing_to_hand",
]

NotAllowed = NotYours | OnlyHuman | NotApproved | NotWalked
Refusal = BadComment | BadInput | BadChoice | NotFound | NotNow | NotSo | NotHere | NotAllowed
Caution = OnComments | OnReply | OnPeer | OnCode | OnQuote | OnOtherBranch | OnCall | OnCount | OnCheck
AfterReview = AfterVerdict | AfterAgreement | AfterStatus | AfterRepeat
Advice = AfterReview | AfterPing | AfterListing | AfterHistory | AfterCheck
PairingNote = (
    Pending | Failure | Caution | Advice | Uncovered | Alert | Refusal | OnCard | AfterCard | AfterApproval
)
