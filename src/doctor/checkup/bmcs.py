"""Whether every BMC answers, and is the one of its host."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

from oslo_config import cfg

from doctor.checkup.finding import (
    Finding,
    failed,
    misconfigured,
    ok,
    unknown,
    warning,
)
from doctor.core import clock
from doctor.core.config import ConfigError
from doctor.core.database import Database
from doctor.drivers.bmc import BmcError, Power, Reading
from doctor.drivers.errors import CloudError
from doctor.drivers.nova import Nova
from doctor.inspector.bmcs import queries, trust
from doctor.inspector.bmcs.registry import Assignment, Bmcs, Entry
from doctor.inspector.bmcs.trust import BmcStatus
from doctor.inventory.model import Host
from doctor.inventory.names import in_brief

CHECK = 'bmc'


def check(
    conf: cfg.ConfigOpts,
    db: Database | None,
    nova: Nova | None,
    hosts: list[Host] | None,
) -> list[Finding]:
    """Without the database or Nova it still reads them, but says less."""
    try:
        bmcs = Bmcs(conf)
    except ConfigError as error:
        return [misconfigured(CHECK, error)]
    if hosts is None:
        assignment = Assignment({each.name: each for each in bmcs}, {}, [])
    else:
        assignment = bmcs.assign(hosts)
    entries = assignment.entries
    with ThreadPoolExecutor(conf.bmc.max_parallel_checks) as pool:
        outcomes = dict(
            zip(entries, pool.map(_read, entries.values()), strict=True)
        )
    stored = {}
    if db:
        with db.read() as connection:
            stored = queries.statuses(connection, entries)
    statuses = {
        host: _status(host, entries[host], outcomes[host], stored.get(host))
        for host in sorted(entries)
    }
    twins = trust.twins((h, s.enrolled_serial) for h, s in statuses.items())
    twins |= trust.twins((host, entries[host].target) for host in statuses)
    return [
        *(
            _judge(
                dataclasses.replace(status, twin=twins.get(host)),
                nova,
                has_records=db is not None,
            )
            for host, status in statuses.items()
        ),
        *_unassigned(assignment, hosts),
    ]


def _read(entry: Entry) -> Reading | BmcError:
    try:
        return entry.bmc.read()
    except BmcError as error:
        return error


def _status(
    host: str,
    entry: Entry,
    outcome: Reading | BmcError,
    stored: BmcStatus | None,
) -> BmcStatus:
    """What the inspector would store after this reading."""
    silent = Reading(Power.UNKNOWN, None)
    power, serial = silent if isinstance(outcome, BmcError) else outcome
    enrolled = stored.enrolled_serial if stored else None
    return BmcStatus(
        host=host,
        driver=entry.bmc.settings.driver,
        enrolled_serial=entry.serial or enrolled or serial,
        seen_serial=serial,
        power=power,
        checked_at=clock.now(),
        error=str(outcome) if isinstance(outcome, BmcError) else None,
        name=entry.name,
        serial_is_configured=bool(entry.serial),
        disproved_at=stored.disproved_at if stored else None,
    )


def _judge(status: BmcStatus, nova: Nova | None, has_records: bool) -> Finding:
    check = f'{CHECK} {status.host}'
    if status.problem:
        return _failure(check, status.problem, f'correct {status.section}')
    serial = status.seen_serial
    detail = f'power {status.power}, serial number {serial or "not given"}'
    if nova is None:
        detail += '; whether Nova has this host is not known'
        return unknown(check, detail, 'mend the checks of Nova first')
    if status.power is Power.OFF and (doubt := _doubt(nova, status.host)):
        fix = f'unless the host is off, correct address in {status.section}'
        return warning(check, f'{detail}, but {doubt}', fix)
    if not has_records and not status.serial_is_configured:
        detail += '; which one is enrolled is not known'
        return unknown(check, detail, 'mend "database" first')
    return ok(check, detail)


def _doubt(nova: Nova, host: str) -> str | None:
    """Why not to believe that the host is off."""
    try:
        service = nova.get_service(host)
    except CloudError as error:
        return str(error)
    return 'Nova says that it is up' if service and service.up else None


def _unassigned(
    assignment: Assignment, hosts: list[Host] | None
) -> list[Finding]:
    findings = [
        _failure(f'{CHECK} {host}', why, '')
        for host, (_, why) in sorted(assignment.unclear.items())
    ]
    findings += [
        failed(
            f'{CHECK} {entry.name}',
            'Nova has no such host',
            f'rename or remove {entry.section}',
        )
        for entry in assignment.strays
    ]
    known = {*assignment.entries, *assignment.unclear}
    if bare := sorted({host.name for host in hosts or ()} - known):
        detail = f'Doctor cannot power off {in_brief(bare)}'
        findings.append(warning(CHECK, detail, 'give each a [bmc:HOST]'))
    return findings


def _failure(check: str, problem: str, otherwise: str) -> Finding:
    """The inspector words a problem as what is wrong; what to do."""
    detail, _, fix = problem.partition('; ')
    return failed(check, detail, fix or otherwise)
