"""Finding out who holds servers; taking one for Ironic, and giving it back."""

import contextlib
from collections.abc import Iterable

from doctor.drivers.oneview.appliance import Appliance
from doctor.drivers.oneview.claim import Claim
from doctor.drivers.oneview.errors import (
    NoAnswerError,
    NotFoundError,
    OneViewError,
    RefusedError,
    TakenError,
    TaskError,
)
from doctor.drivers.oneview.model import Server, same
from doctor.drivers.oneview.ownership import Holding, Owner, holding_of

_BROKEN = ('CreateFailed', 'DeleteFailed')


def look(oneview: Appliance, claim: Claim) -> Holding:
    server = oneview.server(claim.server_uri)
    holding = holding_of(claim, server, named=None)
    if holding.owner is not Owner.ONEVIEW:
        return holding
    named = oneview.profile_named(claim.profile_name)
    # Ours may have gone between the two calls, and must not seem another's.
    again = oneview.server(claim.server_uri)
    if again.profile_uri and again.profile_uri != server.profile_uri:
        named = oneview.profile_named(claim.profile_name)
    return holding_of(claim, again, named)


def survey(oneview: Appliance, claims: Iterable[Claim]) -> dict[str, Holding]:
    """By node, from two lists. Servers that OneView lacks are left out."""
    servers = {server.uri.lower(): server for server in oneview.servers()}
    profiles = oneview.profiles()
    by_name = {profile.name: profile for profile in profiles}
    listed = {profile.uri for profile in profiles}
    found = {}
    for claim in claims:
        if server := servers.get(claim.server_uri.lower()):
            named = by_name.get(claim.profile_name)
            holding = holding_of(claim, server, named)
            is_foreign = holding.owner is Owner.ONEVIEW
            if is_foreign and holding.profile_uri not in listed:
                holding = look(oneview, claim)  # the lists are of two moments
            found[claim.node_id] = holding
    return found


def acquire(oneview: Appliance, claim: Claim, template_uri: str) -> str:
    """Return the URI of Ironic's profile, which is applied if need be."""
    holding = _settle(oneview, claim)
    if holding.owner is Owner.IRONIC and _is_broken(oneview, holding):
        release(oneview, claim)
        holding = look(oneview, claim)
    if holding.owner is Owner.FREE:
        holding = _apply(oneview, claim, template_uri, holding.server)
    if holding.owner is not Owner.IRONIC:
        raise TakenError(str(holding))
    assert holding.profile_uri
    return holding.profile_uri


def release(oneview: Appliance, claim: Claim) -> None:
    """Remove Ironic's profile, if it has one, and never another."""
    holding = _settle(oneview, claim)
    if holding.owner is Owner.IRONIC:
        assert holding.profile_uri
        _power_off(oneview, holding.server)
        with contextlib.suppress(NotFoundError):
            oneview.remove(holding.profile_uri)
        # A 404 may also have come from the task.
        if _settle(oneview, claim).owner is Owner.IRONIC:
            raise OneViewError(f'{holding.profile_uri} is still applied')


def _settle(oneview: Appliance, claim: Claim) -> Holding:
    """See the end of what an attempt that was cut short has begun."""
    named = oneview.profile_named(claim.profile_name)
    if named and named.in_progress:
        oneview.wait_until_idle(named.uri)
        named = oneview.profile(named.uri)
    if claim.record and not (named and same(claim.record, named.uri)):
        oneview.wait_until_idle(claim.record)
    if named and named.server_uri is None:  # left by a lost race
        oneview.remove(named.uri)
    return look(oneview, claim)


def _apply(
    oneview: Appliance, claim: Claim, template_uri: str, server: Server
) -> Holding:
    template = oneview.template(template_uri)
    template.require_fit(server)
    draft = oneview.new_profile(template.uri) | {
        'name': claim.profile_name,
        'description': 'Ironic removes this when it is done with the server.',
        'serverHardwareUri': server.uri,
        # A change to the template must not reach a tenant's running server.
        'serverProfileTemplateUri': None,
    }
    if server.power != 'Off':
        if (holding := look(oneview, claim)).owner is not Owner.FREE:
            return holding
        _power_off(oneview, holding.server)
    failure = OneViewError('OneView has not applied the profile')
    try:
        oneview.apply(draft)
    except NoAnswerError as error:
        failure = error  # it may have arrived, so it is looked for, not resent
    except (RefusedError, TaskError) as error:
        failure = error
        release(oneview, claim)
    holding = _settle(oneview, claim)
    if holding.owner is Owner.IRONIC and _is_broken(oneview, holding):
        release(oneview, claim)
        raise failure
    if holding.owner is Owner.FREE:
        raise failure
    return holding


def _is_broken(oneview: Appliance, holding: Holding) -> bool:
    profile = holding.profile_uri and oneview.profile(holding.profile_uri)
    return bool(profile and profile.state in _BROKEN)


def _power_off(oneview: Appliance, server: Server) -> None:
    """Profiles come and go only while a server is off."""
    if server.power == 'Off':
        return
    try:
        oneview.power_off(server.uri)
    except (RefusedError, TaskError):
        if oneview.server(server.uri).power != 'Off':
            raise
