"""Whether the monitor can trust what it sees on one network. No I/O."""

import enum
from dataclasses import dataclass
from typing import NamedTuple

# No host is blamed while there is doubt, so it must not last in silence.
_LONGEST_DOUBT = 4  # times `misses` rounds


class Limits(NamedTuple):
    """Time is counted in rounds, so it stands still while the probes do."""

    misses: int
    blind_share: float
    recovery_rounds: int
    decisive_rounds: int
    grace_rounds: int = 0  # for an address that has yet to answer
    decisive_networks: frozenset[str] = frozenset()


@dataclass
class Tally:
    """One round on one network."""

    answering: int = 0
    lost: int = 0
    already_blamed: int = 0
    references_answer: bool | None = None  # None: there are none


class Vision(enum.Enum):
    CLEAR = enum.auto()
    UNSURE = enum.auto()  # it will soon be one of the others
    BLIND = enum.auto()


class Sight(NamedTuple):
    doubt: int = 0  # rises with each bad round, and falls with each good one
    doubtful_rounds: int = 0  # in a row
    blind_because: str = ''
    good_rounds: int = 0  # in a row, since it was blind

    @property
    def vision(self) -> Vision:
        if self.blind_because:
            return Vision.UNSURE if self.good_rounds else Vision.BLIND
        return Vision.UNSURE if self.doubt else Vision.CLEAR

    def after(self, trouble: str, limits: Limits) -> 'Sight':
        if not self.blind_because:
            # Doubt starts at two, as a cut may reach into the next round.
            doubt = max(self.doubt, 1) + 1 if trouble else self.doubt - 1
            if doubt <= 0:
                return Sight()
            lasting = self.doubtful_rounds >= _LONGEST_DOUBT * limits.misses
            if doubt <= limits.misses and not (trouble and lasting):
                return Sight(doubt, self.doubtful_rounds + 1)
        if trouble:
            return Sight(blind_because=trouble)
        if self.good_rounds < limits.recovery_rounds:
            return self._replace(good_rounds=self.good_rounds + 1)
        return Sight()


def trouble(tally: Tally, all_is_dark: bool, limits: Limits) -> str:
    """Why this round may say more about the monitor than about the hosts."""
    expected = tally.answering + tally.lost
    hosts = expected + tally.already_blamed
    if tally.references_answer is False:
        return 'no reference answers'
    if not hosts:
        return 'no host has an address'
    if tally.lost > max(1, limits.blind_share * expected):
        return f'{tally.lost} of {expected} hosts were lost at once'
    # Only a host that is alone has to be judged with nothing to compare.
    comparable = hosts > 1 or all_is_dark
    if comparable and not (tally.answering or tally.references_answer):
        return 'nothing answers'
    return ''
