"""Whether Nova, Placement and Neutron answer, and have what Doctor uses."""

from datetime import timedelta
from http import HTTPStatus

from keystoneauth1.session import Session
from oslo_config import cfg

from doctor.checkup.finding import Finding, failed, ok, warning
from doctor.core import clock
from doctor.drivers.errors import CloudError, RefusedError
from doctor.drivers.neutron import Neutron
from doctor.drivers.nova import Nova
from doctor.drivers.nova.base import MICROVERSION
from doctor.drivers.nova.facts import NovaFacts
from doctor.drivers.placement import Placement
from doctor.inventory.model import Host

VERSION = 'nova version'
ACCESS = 'nova access'
CLOCK = 'nova clock'
PLACEMENT = 'placement'
NEUTRON = 'neutron'
CHECKS = (PLACEMENT, NEUTRON, VERSION, ACCESS, CLOCK)

# A Date header has whole seconds, and a web server may reuse it for one more.
_TOLERANCE = timedelta(seconds=2)


def check_version(nova: NovaFacts) -> Finding:
    try:
        versions = nova.versions()
    except CloudError as error:
        return _trouble(VERSION, 'Nova', error)
    detail = f'microversions {versions.oldest} to {versions.newest}'
    if versions.include(MICROVERSION):
        return ok(VERSION, detail)
    fix = 'use the /v2.1 endpoint of Nova from Ussuri or later'
    return failed(VERSION, f'{detail}, without {MICROVERSION}', fix)


def check_access(
    nova: Nova, facts: NovaFacts
) -> tuple[Finding, list[Host] | None]:
    try:
        hosts = nova.list_hosts()
        facts.try_admin_reads()
    except CloudError as error:
        return _trouble(ACCESS, 'Nova', error), None
    if not hosts:
        fix = 'start nova-compute, or correct [nova] region_name'
        return warning(ACCESS, 'Nova has no compute hosts', fix), hosts
    detail = f'sees the servers and migrations of {len(hosts)} host(s)'
    return ok(ACCESS, detail), hosts


def check_clock(nova: NovaFacts) -> Finding:
    before = clock.now()
    try:
        theirs = nova.now()
    except CloudError as error:
        return _trouble(CLOCK, 'Nova', error)
    ahead, behind = theirs - clock.now(), before - theirs
    if max(ahead, behind) <= _TOLERANCE:
        return ok(CLOCK, f"within {_TOLERANCE.seconds} s of this machine's")
    seconds = max(ahead, behind).total_seconds()
    detail = f'{seconds:.0f} s {"ahead of" if ahead > behind else "behind"}'
    fix = 'give both machines the same time source'
    return failed(CLOCK, f"{detail} this machine's", fix)


def check_placement(session: Session, conf: cfg.ConfigOpts) -> Finding:
    try:
        Placement(session, conf).list_free({'MEMORY_MB': 1}, limit=1)
    except CloudError as error:
        return _trouble(PLACEMENT, 'Placement', error)
    return ok(PLACEMENT, 'says where there is room')


def check_neutron(session: Session, conf: cfg.ConfigOpts) -> Finding:
    try:
        has_extension = Neutron(session, conf).has_data_plane_status()
    except CloudError as error:
        return _trouble(NEUTRON, 'Neutron', error)
    if has_extension:
        return ok(NEUTRON, 'has the extension data-plane-status')
    detail = 'lacks the extension data-plane-status'
    if not conf.links.mark_ports:
        return ok(NEUTRON, f'{detail}, and [links] mark_ports is off')
    fix = (
        "add data_plane_status to Neutron's [ml2] extension_drivers; under "
        'OVN, which cannot have it, set [links] mark_ports = false'
    )
    return failed(NEUTRON, detail, fix)


def _trouble(check: str, service: str, error: CloudError) -> Finding:
    if (
        isinstance(error, RefusedError)
        and error.status == HTTPStatus.FORBIDDEN
    ):
        fix = (
            'give the service account the admin role, or allow it this in '
            f"{service}'s policy"
        )
    else:
        fix = (
            f'start {service}, or correct its endpoint in the catalog or in '
            f'[{service.lower()}]'
        )
    return failed(check, error, fix)
