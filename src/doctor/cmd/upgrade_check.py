"""`doctor-manage upgrade check`, with the exit codes of all OpenStack's."""

import json
import logging
import traceback
from collections.abc import Callable, Sequence

from oslo_config import cfg

from doctor.checkup import finding
from doctor.checkup.finding import Finding, Result
from doctor.cmd import options
from doctor.core.config import ConfigError

_CODES = {Result.OK: 0, Result.WARNING: 1, Result.UNKNOWN: 1, Result.FAILED: 2}
_UNEXPECTED = 255


def run(load: Callable[[], cfg.ConfigOpts], as_json: bool) -> int:
    logging.disable()  # libraries would say it all again
    try:
        findings = _findings(load)
    except Exception:
        traceback.print_exc()
        return _UNEXPECTED
    if as_json:
        print(json.dumps([each._asdict() for each in findings], indent=2))
    else:
        _print(findings)
    return max(_CODES[each.result] for each in findings)


def _findings(load: Callable[[], cfg.ConfigOpts]) -> list[Finding]:
    # No other command needs all the services imported.
    from doctor.checkup import upgrade
    from doctor.cmd.assembly import SERVICES

    try:
        conf = load()
    except (ConfigError, cfg.Error) as error:
        return [finding.misconfigured('configuration', error)]
    return upgrade.run(conf, SERVICES, options.list_rules())


def _print(findings: Sequence[Finding]) -> None:
    for check, result, detail, fix in findings:
        print(f'{result:<8} {check}: {detail}')
        if fix:
            print(f'{"":<8} to do: {fix}')
