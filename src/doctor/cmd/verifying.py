"""One run of `doctor verify`."""

import argparse
import itertools
from collections.abc import Iterator

from doctor.client import Client, ClientError
from doctor.client.commands.progress import Progress
from doctor.cmd.profile_settings import Settings
from doctor.profiler import results
from doctor.verification import places
from doctor.verification.running import Driller
from doctor.verification.summary import Summary
from doctor.verification.trial import FailedCall, Trial

_NO_LOGS: dict[str, list[str]] = {
    name: [] for name in ('log', 'pattern', 'time_zone', 'clock_ahead')
}


def reporting_of(args: argparse.Namespace) -> Settings | None:
    if args.report_to is None:
        return None
    return Settings(argparse.Namespace(**vars(args), **_NO_LOGS))


def place_of(args: argparse.Namespace) -> places.Place:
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


def verify(
    args: argparse.Namespace,
    client: Client,
    place: places.Place,
    progress: Progress,
) -> Summary:
    limit_ms = round(1000 * args.limit, 6)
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
        trials = _counted(driller.trials(args.host), args.count, progress)
        return Summary.of(trials, limit_ms)


def _counted(
    trials: Iterator[Trial], count: int, progress: Progress
) -> Iterator[Trial]:
    progress.status = f'Drill 1 of {count}'
    for next_one, trial in enumerate(itertools.islice(trials, count), 2):
        yield trial
        progress.status = f'Drill {min(next_one, count)} of {count}'


def report(summary: Summary, settings: Settings) -> None:
    """A drill that was never sent is a failure to report too."""
    profiles = [each.profile for each in summary.drills]
    fields = {'case_name': 'doctor-drill'} | settings.fields
    result = results.result(profiles, summary.limit_ms / 1000, fields) | {
        'criteria': 'PASS' if summary.passed else 'FAIL',
        'details': summary.as_json(),
    }
    results.post(settings.url, result, settings.token)
