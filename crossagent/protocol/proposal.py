"""A round before it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crossagent.protocol.attachments import Attachment
from crossagent.protocol.records import Kind
from crossagent.protocol.state import Driver, Round, Seat, Topic
from crossagent.protocol.text import shortened


@dataclass(frozen=True)
class Proposal:
    driver: Driver
    worktree: str
    branch: str | None
    kind: Kind
    message: str
    digest: str
    seats: Sequence[Seat]
    cap: int | None
    topic: str | None = None
    new_topic: bool = False
    diff: bool | str = False
    attachments: list[Attachment] = field(default_factory=list)
    ref: str | None = None
    warnings: list[str] = field(default_factory=list)

    def as_topic(self, now: float) -> Topic:
        return Topic(
            name=self.topic,
            driver=self.driver,
            kind=self.kind,
            worktree=self.worktree,
            branch=self.branch,
            subject=shortened(self.message, 80),
            active_at=now,
        )

    def as_round(self, topic: Topic, now: float) -> Round:
        return Round(
            topic=topic.id,
            driver=self.driver.key,
            worktree=self.worktree,
            number=topic.rounds + 1,
            cap=self.cap,
            message=self.message,
            diff=self.diff,
            digest=self.digest,
            ref=self.ref,
            warnings=self.warnings,
            created_at=now,
        )

    def files_with(self, topic: Topic) -> list[str]:
        return sorted({*topic.files, *(each.path for each in self.attachments if each.path)})
