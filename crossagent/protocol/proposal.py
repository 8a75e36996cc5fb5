"""A round before it is stored."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from crossagent.protocol.attachments import Attachment
from crossagent.protocol.location import Location
from crossagent.protocol.notes import Note
from crossagent.protocol.records import Kind
from crossagent.protocol.state import Driver, PeerAddress, Round, Topic
from crossagent.protocol.text import shortened


@dataclass(frozen=True)
class Proposal:
    driver: Driver
    worktree: str
    branch: str | None
    kind: Kind
    message: str
    topic: str | None = None
    digest: str = ""
    peers: Sequence[PeerAddress] = ()
    cap: int | None = None
    new_topic: bool = False
    diff: bool | str = False
    attachments: list[Attachment] = field(default_factory=list)
    ref: Location | None = None
    notes: list[Note] = field(default_factory=list)

    def as_topic(self) -> Topic:
        return Topic(
            name=self.topic,
            driver=self.driver,
            kind=self.kind,
            worktree=self.worktree,
            branch=self.branch,
            subject=shortened(self.message, 80),
            active_at=time.time(),
        )

    def as_round(self, topic: Topic) -> Round:
        return Round(
            topic=topic.id,
            driver=self.driver.key,
            worktree=self.worktree,
            number=topic.rounds + 1,
            cap=self.cap,
            message=self.message,
            diff=self.diff,
            digest=self.digest,
            ref=str(self.ref) if self.ref else None,
            notes=self.notes,
            created_at=time.time(),
        )

    def files_with(self, topic: Topic) -> list[str]:
        return sorted({*topic.files, *(each.path for each in self.attachments if each.path)})
