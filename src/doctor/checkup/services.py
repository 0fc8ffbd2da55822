"""Whether each service accepts the configuration. None is started."""

from collections.abc import Callable, Collection, Mapping

from oslo_config import cfg

from doctor.checkup.finding import Finding, misconfigured, unknown
from doctor.core.config import ConfigError
from doctor.core.http import auth
from doctor.core.runtime import Runtime

Builders = Mapping[str, Callable[[Runtime], object]]


def check(
    conf: cfg.ConfigOpts, builders: Builders, known: Collection[Finding]
) -> list[Finding]:
    """Only the objections, and of those only what is not `known`."""
    for door in ('api', 'monitor'):  # a running service has the real port
        conf.set_override('bind_host', '127.0.0.1', door)
        conf.set_override('bind_port', 0, door)
    findings, said = [], {each.detail for each in known}
    for name, build in builders.items():
        if name == 'api' and not auth.is_configured(conf):
            continue  # the check of the token account says so
        try:
            build(Runtime(conf))
        except (ConfigError, cfg.Error) as error:
            finding = _objection(f'doctor-{name}', error)
            if finding.detail not in said:
                said.add(finding.detail)
                findings.append(finding)
    return findings


def _objection(check: str, error: Exception) -> Finding:
    finding = misconfigured(check, error)
    if 'CAP_NET_RAW' in finding.detail:
        fix = 'none, if its systemd unit grants that capability'
        return unknown(check, finding.detail, fix)
    return finding
