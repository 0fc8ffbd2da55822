"""Whose a server is. No I/O."""

import enum
from dataclasses import dataclass

from doctor.drivers.oneview.claim import Claim
from doctor.drivers.oneview.model import Profile, Server, same


class Owner(enum.StrEnum):
    FREE = 'free'
    IRONIC = 'ironic'
    ONEVIEW = 'oneview'  # one of its other users
    # It shows no profile, yet cannot be had: one is on its way, for example.
    UNSETTLED = 'unsettled'


@dataclass(frozen=True)
class Holding:
    owner: Owner
    server: Server
    profile_uri: str | None = None

    @property
    def is_usable(self) -> bool:
        """Whether Ironic may touch the server."""
        return self.owner in (Owner.FREE, Owner.IRONIC)

    def __str__(self) -> str:
        condition = {
            Owner.FREE: 'is free',
            Owner.IRONIC: "is Ironic's",
            Owner.ONEVIEW: 'is taken by a OneView user',
            Owner.UNSETTLED: f'is {self.server.state} in OneView',
        }
        return f'server {self.server.name} {condition[self.owner]}'


def holding_of(claim: Claim, server: Server, named: Profile | None) -> Holding:
    """`named` is the profile that has the claim's `profile_name`, if any."""
    if uri := server.profile_uri:
        is_ours = (
            same(uri, claim.record)
            or (named is not None and same(uri, named.uri))
            or claim.takes_any_profile
        )
        return Holding(Owner.IRONIC if is_ours else Owner.ONEVIEW, server, uri)
    if server.state == 'NoProfileApplied':
        return Holding(Owner.FREE, server)
    return Holding(Owner.UNSETTLED, server)
