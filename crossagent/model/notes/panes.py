"""The kinds of notes about an agent in a pane, and about any agent's turn."""

from typing import Literal

PeerState = Literal["busy", "starting", "dialog", "blocked", "shell_mode", "draft", "unknown_screen"]
Unsent = Literal["behind", "unreadable", "input_changed", "idle_regex", "moved_on"]
Underway = Literal["background_task", "retrying", "stalled"]
Activity = Literal["reads", "searches", "runs", "uses"]
Silence = Literal["not_taken", "enter_not_taken", "no_answer", "ended_in_silence", "gave_up"]
Failure = Literal["circle", "exited", "exited_in_send", "out_of_quota", "signed_out"]
BrokenTurn = Literal["interrupted", "taken_back", "dropped", "api_error", "screen_error"]
OnReply = Literal["peer_wrote", "no_transcript", "no_module", "scrolled_off", "start_lost"]

PaneNote = PeerState | Unsent | Underway | Activity | Silence | Failure | BrokenTurn | OnReply
