"""Sending drills, and following each until it ends or its time is up."""

import time
from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus

from doctor.client import Client, ClientError
from doctor.verification.receiver import Receiver
from doctor.verification.trial import FailedCall, Trial

# The API is left alone at first, since asking it would slow the drill.
_QUIET, _PAUSE = 0.5, 0.1
# Seconds that the notifier gets to record an attempt that has arrived.
_RECORDING = 2


class Driller:
    def __init__(
        self, client: Client, receiver: Receiver, url: str, timeout: float
    ) -> None:
        self._client = client
        self._receiver = receiver
        self._url = url
        self._timeout = timeout

    def trials(self, host: str | None) -> Iterator[Trial]:
        """One after another, for as long as more are wanted."""
        failed_call = self._prepare(host)
        while not failed_call:
            yield self._run(host)
        yield Trial(self._url, failed_call=failed_call)

    def _prepare(self, host: str | None) -> FailedCall | None:
        try:
            # Also keeps Keystone, which no monitor waits for, off the clock.
            self._client.start_drill(
                self._url, host, timeout=self._timeout, dry_run=True
            )
        except ClientError as error:
            return FailedCall('monitor', error)
        try:
            self._receiver.secret = self._client.signing_secret()['secret']
        except ClientError as error:
            return FailedCall('api', error)
        return None

    def _run(self, host: str | None) -> Trial:
        trial, start = Trial(self._url), time.monotonic()
        try:
            drill = self._client.start_drill(
                self._url, host, timeout=self._timeout
            )
        except ClientError as error:
            return replace(trial, failed_call=FailedCall('monitor', error))
        id, deadline = drill['id'], start + self._timeout
        trial = replace(trial, id=id, host=drill['host'])
        self._receiver.wait_for(id, min(_QUIET, self._timeout))
        while True:
            trial = self._look(trial, id)
            arrival = self._receiver.wait_for(id, 0)
            end = arrival.tick + _RECORDING if arrival else deadline
            if _has_ended(trial) or time.monotonic() >= end:
                break
            time.sleep(_PAUSE)
        ms = round(1000 * (arrival.tick - start), 3) if arrival else None
        return replace(trial, arrival=arrival, ms=ms)

    def _look(self, trial: Trial, id: str) -> Trial:
        try:
            return replace(trial, progress=self._client.drill(id))
        except ClientError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return replace(trial, progress=None)
            return replace(trial, failed_call=FailedCall('api', error))


def _has_ended(trial: Trial) -> bool:
    if trial.failed_call or trial.progress is None:
        return True
    delivery = trial.progress['delivery']
    return bool(delivery) and delivery['state'] != 'pending'
