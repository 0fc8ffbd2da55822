"""One server's evacuation in one fault, and the stages that it has."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Final


class Stage(enum.StrEnum):
    QUEUED = 'queued'
    ASKED = 'asked'  # an intent: Nova may or may not have the call
    ACCEPTED = 'accepted'
    STOPPING = 'stopping'  # an intent too
    OVERDUE = 'overdue'  # Nova may yet finish it
    DONE = 'done'
    FAILED = 'failed'
    SKIPPED = 'skipped'


UNDER_WAY: Final = frozenset({Stage.ASKED, Stage.ACCEPTED, Stage.STOPPING})
UNSETTLED: Final = UNDER_WAY | {Stage.QUEUED, Stage.OVERDUE}


@dataclass(frozen=True)
class Evacuation:
    fault_id: str
    server_id: str
    was: str  # its state before the fault
    rank: int
    group_id: str | None
    since: datetime  # when it was queued, or Nova was last asked
    stage: Stage = Stage.QUEUED
    reason: str = ''
    tries: int = 0  # of its latest call; at most the last took effect
    # Nova does not say which record a call has made.
    earlier_migrations: Sequence[str] = ()
    destination: str | None = None

    @property
    def ended_untried(self) -> bool:
        """Nova has not tried, so a later proof queues it again."""
        is_given_up = self.stage is Stage.FAILED and not self.tries
        return is_given_up or self.stage is Stage.SKIPPED
