"""One run of `doctor verify`."""

import argparse
import itertools
import json
import logging
import sys
from collections.abc import Callable

from doctor.client import Client, ClientError
from doctor.client.text import printable
from doctor.cmd.profile_settings import Settings
from doctor.profiler import drawing, results
from doctor.profiler.errors import ProfileError
from doctor.verification import places
from doctor.verification.running import Driller
from doctor.verification.summary import Summary
from doctor.verification.trial import FailedCall, Trial

_NO_LOGS: dict[str, list[str]] = {
    name: [] for name in ('log', 'pattern', 'time_zone', 'clock_ahead')
}


def run(args: argparse.Namespace, connect: Callable[[], Client]) -> bool:
    """Whether it passed. Mistakes in `args` are found before any drill."""
    place = _place(args)
    reporting = None
    if args.report_to is not None:
        reporting = Settings(argparse.Namespace(**vars(args), **_NO_LOGS))
    summary = _verify(args, connect(), place)
    _show(summary, args.format)
    if reporting:
        _report(summary, reporting)
    return summary.passed


def _place(args: argparse.Namespace) -> places.Place:
    place = places.Place()
    try:
        if args.listen is not None:
            place = places.Place.parse(args.listen)
    except ValueError:
        raise ClientError(
            '--listen: write ADDRESS, ADDRESS:PORT or :PORT, as 192.0.2.7:8000'
        ) from None
    if args.url is not None and not place.port:
        raise ClientError('--url needs the port that it leads to, in --listen')
    return place


def _verify(
    args: argparse.Namespace, client: Client, place: places.Place
) -> Summary:
    limit_ms = round(1000 * args.limit, 6)
    # It would warn of a Keystone that is down, and the verdict says that.
    logging.getLogger('keystoneauth.identity').setLevel(logging.ERROR)
    try:
        client.log_in()
    except ClientError as error:
        return Summary.of(
            [Trial(failed_call=FailedCall('login', error))], limit_ms
        )
    try:
        monitor = client.monitor_url()
    except ClientError as error:
        return Summary.of(
            [Trial(failed_call=FailedCall('monitor', error))], limit_ms
        )
    with places.listen(place, monitor) as receiver:
        url = args.url or places.url_of(receiver, monitor)
        driller = Driller(client, receiver, url, max(args.timeout, args.limit))
        trials = itertools.islice(driller.trials(args.host), args.count)
        return Summary.of(trials, limit_ms)


def _show(summary: Summary, format: str) -> None:
    if format == 'json':
        print(json.dumps(summary.as_json(), indent=2))
    else:
        for line in summary.lines():
            print(drawing.encodable(line, sys.stdout.encoding))
        if summary.passed:
            print(summary.verdict)
    sys.stdout.flush()
    if not summary.passed:
        print(summary.verdict, file=sys.stderr)


def _report(summary: Summary, settings: Settings) -> None:
    """A drill that was never sent is a failure to report too."""
    profiles = [each.profile for each in summary.drills]
    fields = {'case_name': 'doctor-drill'} | settings.fields
    result = results.result(profiles, summary.limit_ms / 1000, fields) | {
        'criteria': 'PASS' if summary.passed else 'FAIL',
        'details': summary.as_json(),
    }
    try:
        results.post(settings.url, result, settings.token)
    except ProfileError as error:
        raise ProfileError(printable(str(error))) from None
