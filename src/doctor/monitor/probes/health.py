"""What a host's answers on all its networks add up to. No I/O."""

from collections.abc import Mapping
from dataclasses import dataclass

from doctor.monitor.probes.findings import UP, Finding
from doctor.monitor.probes.plan import Round, Targets
from doctor.monitor.probes.sight import Limits, Vision


@dataclass(slots=True)
class Path:
    """One host on one network."""

    targets: Targets
    answering: bool = False  # in the last round
    unsent: bool = False  # likewise
    misses: int = 0  # in a row; it starts below zero, by the grace
    answers: int = 0  # since it was last silent
    blamed_rounds: int = 0  # of silence, with the monitor's sight clear

    def count(self, round: Round, limits: Limits) -> None:
        self.answering = not self.targets.isdisjoint(round.answered)
        self.unsent = self.targets <= round.unsent
        if self.answering:
            self.misses = self.blamed_rounds = 0
            self.answers += 1
        elif not self.unsent:
            self.misses += 1
            if self.misses >= limits.misses:
                self.answers = 0


def judge(
    before: Finding,
    paths: Mapping[str, Path],
    visions: Mapping[str, Vision],
    limits: Limits,
) -> Finding | None:
    """None if there is nothing to say yet, not even the same again."""
    answering, silent, unseen, undecided = [], [], [], []
    for network, path in paths.items():
        if path.answering:
            answering.append(path)
        elif path.unsent or visions[network] is Vision.BLIND:
            unseen.append(network)
        elif path.misses >= limits.misses and visions[network] is Vision.CLEAR:
            silent.append(network)
        else:
            undecided.append(network)
    if len(answering) == len(paths):
        return UP

    was_down = before.status == 'down'
    still = [network for network in unseen if network in before.silent_on]
    silent_on = tuple(sorted(silent + still))
    remark = f'silent on {", ".join(silent_on)}'
    for network in limits.decisive_networks.intersection(silent):
        lasting = paths[network].blamed_rounds >= limits.decisive_rounds
        if lasting or (was_down and network in before.silent_on):
            return Finding('down', silent_on, remark)
    if undecided:  # a host that is dying is not first suspected
        return None
    if not silent:
        nothing_new = bool(still) and silent_on == before.silent_on
        return UP if answering and not nothing_new else None
    if not answering and (was_down or not unseen):
        return Finding('down', silent_on, remark)
    if was_down and all(path.answers < limits.misses for path in answering):
        return None  # its other networks may be about to follow
    if unseen:
        remark += f'; the monitor cannot see {", ".join(unseen)}'
    return Finding('suspected', silent_on, remark)
