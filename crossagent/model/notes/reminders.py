"""The kinds of notes about `auto`, and about reviews that nobody has read."""

from typing import Literal

AutoRefusal = Literal["human_sets_auto", "auto_not_by_hand"]
OnAuto = Literal["auto_on", "auto_off", "auto_has_no_effect", "auto_lacks_hooks"]
OnAutoPeer = Literal["auto_peer", "auto_each_other", "auto_several", "auto_default_peer"]
OnNoAutoPeer = Literal["auto_only_one", "auto_no_peer", "auto_bad_default"]
OnUnread = Literal["calls_to_unread", "left_unread", "to_read_for_driver"]

ReminderNote = AutoRefusal | OnAuto | OnAutoPeer | OnNoAutoPeer | OnUnread
