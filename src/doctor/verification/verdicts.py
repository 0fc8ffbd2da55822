"""Whether a drill passed; if not, where it stuck and what to do. No I/O."""

import urllib.parse
from http import HTTPStatus
from typing import Literal, NamedTuple

from doctor.client.connection import Json
from doctor.profiler import Profile
from doctor.verification.trial import FailedCall, Trial

Cause = Literal[
    'too_slow',
    'login',
    'permission',
    'monitor',
    'inspector',
    'notifier',
    'expired',
    'forbidden_address',
    'unreachable',
    'signature',
    'api',
]

_OTHER_ADDRESS = 'choose another address with --listen or --url'
_AFTER_A_REFUSAL: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: 'check HOST (`doctor host list`) and --url',
    HTTPStatus.UNAUTHORIZED: 'check its [keystone_authtoken]',
    HTTPStatus.FORBIDDEN: 'log in as an administrator',
    HTTPStatus.TOO_MANY_REQUESTS: 'wait a minute',
}


class Problem(NamedTuple):
    cause: Cause
    detail: str


def problem_of(
    trial: Trial, profile: Profile, limit_ms: float
) -> Problem | None:
    if trial.arrival and not trial.arrival.is_signed:
        return Problem(
            'signature',
            "the webhook came without your project's signature; see that no "
            'proxy changes it, and that the secret was not just replaced',
        )
    if trial.failed_call:
        return _of_a_call(trial.failed_call)
    if trial.progress is None:
        return _untraced(trial)
    if trial.ms is None:
        return _stuck(trial.progress, trial.url)
    if trial.ms > limit_ms:
        took = f'it took {trial.ms:,.1f} ms, and the limit is {limit_ms:,g} ms'
        return Problem('too_slow', took + _most_costly(profile))
    return None


def _of_a_call(failed_call: FailedCall) -> Problem:
    at, error = failed_call
    if at == 'login':
        return Problem(
            at, f'{error}; check the credentials, and that Keystone runs'
        )
    if not error.status:
        return Problem(
            at,
            f'{error}; see that doctor-{at} runs, and check its endpoint in '
            f'the catalog or in --{at}-url',
        )
    if error.status == HTTPStatus.NOT_FOUND:
        detail = 'is too old for drills; upgrade it'
    elif error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        detail = f'is in trouble: {error}; see its log, and run `doctor check`'
    elif step := _AFTER_A_REFUSAL.get(error.status):
        detail = f'refuses: {error}; {step}'
    else:
        detail = f'refuses: {error}'
    is_forbidden = error.status == HTTPStatus.FORBIDDEN
    return Problem(
        'permission' if is_forbidden else at, f'doctor-{at} {detail}'
    )


def _untraced(trial: Trial) -> Problem:
    if trial.arrival:
        return Problem(
            'api',
            'the webhook came, but doctor-api knows nothing of the drill; see '
            "that it is upgraded, and is this cloud's",
        )
    return Problem(
        'expired',
        'a service dropped the drill as too late; see in the logs of '
        'doctor-inspector and doctor-notifier which, and check its clock',
    )


def _stuck(progress: Json, url: str) -> Problem:
    if service := progress['waits_for']:
        return Problem(
            service,
            f'no doctor-{service} has taken the drill; see that one runs, '
            'reaches the database, and is not too old for drills',
        )
    delivery = progress['delivery']
    error = delivery['last_error']
    if error and 'may not reach' in error:
        host = urllib.parse.urlsplit(url).hostname
        return Problem(
            'forbidden_address',
            f'webhooks may not reach {host}; run this where a tenant could '
            f'have a receiver, {_OTHER_ADDRESS}, or add that one address to '
            '[notifier] allowed_networks',
        )
    if error:
        what = f'could not deliver to {url} ({error})'
    elif delivery['state'] == 'delivered':
        return Problem(
            'unreachable',
            f'something other than this command answered at {url}; '
            + _OTHER_ADDRESS,
        )
    else:
        what = f'has stored the webhook, but it has not come to {url}'
    return Problem(
        'unreachable',
        f'doctor-notifier {what}; open the way to it, or {_OTHER_ADDRESS}',
    )


def _most_costly(profile: Profile) -> str:
    """Under clock skew, the shares of the components mean little."""
    if profile.skews or not profile.components:
        return ''
    cost = profile.components[0]
    return f'; the most went to {cost.component} ({cost.ms:,.1f} ms)'
