"""What the probes have to say, and about what."""

from typing import Final, NamedTuple

from doctor.inventory.subjects import Status


class About(NamedTuple):
    """A host, or else the monitor's own sight on a network."""

    host: str = ''
    network: str = ''


class Finding(NamedTuple):
    status: Status
    silent_on: tuple[str, ...] = ()
    remark: str = ''

    def repeats(self, other: 'Finding') -> bool:
        return (self.status, self.silent_on) == (other.status, other.silent_on)


Findings = dict[About, Finding]

UP: Final = Finding('up', remark='answers again')
