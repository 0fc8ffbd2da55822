"""One cheap query in place of the many with which idle loops find no work.

A loop names the signs that it may have some: queries that then have a row.
While none has, the loop rests, unless it is woken. When in doubt it does not.
"""

from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from doctor.core.database import Database
from doctor.core.loop import Loop

LONGEST_REST = 60  # seconds

Step = Callable[[], float | None]


class RestingLoop(Loop):
    def __init__(
        self, name: str, step: Step, interval: float, signs: Sequence[str]
    ) -> None:
        self._calm = self._resting = False

        def step_or_rest() -> float | None:
            # A round that began amid work may have left some to tidy up.
            was_calm, self._resting = self._calm, False
            wanted = step()
            is_soon = wanted is not None and wanted < interval
            if was_calm and self._calm and not is_soon:
                self._resting = True
                return max(LONGEST_REST, interval)
            return wanted

        super().__init__(name, step_or_rest, interval)
        self.signs = signs

    def wake(self, delay: float = 0) -> None:
        self._calm = False
        super().wake(delay)

    def note(self, any_sign: bool) -> None:
        was_calm, self._calm = self._calm, not any_sign
        if any_sign and self._resting:
            # One that was woken already is given the delay that it asked for.
            super().wake(0 if was_calm else self.interval)


class Lookout:
    """It looks as often as the most eager of its loops would have."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._loops: list[RestingLoop] = []
        self._own = Loop('looking out for work', self._look, LONGEST_REST)

    def start(self) -> None:
        self._own.start()

    def stop(self) -> None:
        self._own.stop()

    def loop(
        self, name: str, step: Step, interval: float, *signs: sa.Select[Any]
    ) -> Loop:
        """The signs take no parameters, so they cannot depend on the time."""
        texts = [self._db.as_sql(sign.exists()) for sign in signs]
        self._loops += [loop := RestingLoop(name, step, interval, texts)]
        self._own.wake()
        return loop

    def _look(self) -> float | None:
        if not (loops := self._loops.copy()):
            return None
        signs = sorted({sign for loop in loops for sign in loop.signs})
        # After a failure, each loop finds out for itself, and says so.
        row = self._db.peek(f'SELECT {", ".join(signs)}') or [1] * len(signs)
        seen = {sign for sign, found in zip(signs, row, strict=True) if found}
        for loop in loops:
            loop.note(not seen.isdisjoint(loop.signs))
        return min(loop.interval for loop in loops)
