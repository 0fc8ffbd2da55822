"""The order of the checks, and which depend on which."""

import contextlib

from keystoneauth1.session import Session
from oslo_config import cfg

from doctor.checkup import (
    accounts,
    bmcs,
    bus,
    cloud,
    database,
    notifications,
    services,
)
from doctor.checkup.finding import Finding, Result, not_tried
from doctor.checkup.hiding import Hider
from doctor.drivers.nova import Nova
from doctor.drivers.nova.facts import NovaFacts
from doctor.inventory.model import Host


def run(
    conf: cfg.ConfigOpts, listen: float, builders: services.Builders
) -> list[Finding]:
    """`listen` is the most seconds to wait for Nova to change a server."""
    with contextlib.ExitStack() as stack:
        storage, db = database.check(conf, stack)
        account, session = accounts.check_service(conf)
        findings = [storage, *bus.check(conf)]
        findings += [account, accounts.check_validator(conf)]
        nova = facts = hosts = None
        if session:
            of_cloud, hosts = _check_cloud(session, conf)
            findings += of_cloud
            if hosts is not None:
                nova, facts = Nova(session, conf), NovaFacts(session, conf)
        else:
            findings += [not_tried(check, account) for check in cloud.CHECKS]
        findings.append(notifications.check(conf, facts, listen))
        findings += bmcs.check(conf, db, nova, hosts)
    findings += services.check(conf, builders, findings)
    hide = Hider(conf).hide
    # Only a failure quotes another system, which may quote what it was sent.
    return [
        each
        if each.result is Result.OK
        else each._replace(detail=hide(each.detail))
        for each in findings
    ]


def _check_cloud(
    session: Session, conf: cfg.ConfigOpts
) -> tuple[list[Finding], list[Host] | None]:
    facts = NovaFacts(session, conf)
    findings = [
        cloud.check_placement(session, conf),
        cloud.check_neutron(session, conf),
        version := cloud.check_version(facts),
    ]
    if version.result is not Result.OK:
        rest = [not_tried(c, version) for c in (cloud.ACCESS, cloud.CLOCK)]
        return findings + rest, None
    access, hosts = cloud.check_access(Nova(session, conf), facts)
    return [*findings, access, cloud.check_clock(facts)], hosts
