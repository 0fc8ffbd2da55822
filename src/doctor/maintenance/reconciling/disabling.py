"""Disabling a host's nova-compute, and undoing that and nothing else."""

from dataclasses import replace
from datetime import timedelta

from doctor.core import clock
from doctor.drivers.errors import RefusedError
from doctor.drivers.nova import ComputeService, Nova
from doctor.maintenance.reconciling.turn import Turn
from doctor.maintenance.rules import course
from doctor.maintenance.rules.window import Disabling, Signal
from doctor.messages import DISABLED_FOR_MAINTENANCE


class Disabler:
    def __init__(self, nova: Nova, settle_time: float) -> None:
        self._nova = nova
        self._settle_time = timedelta(seconds=settle_time)

    def disable(self, turn: Turn) -> None:
        service = self._nova.get_service(turn.window.host)
        now = clock.now()
        if service is None:
            turn.decide(turn.window.failing('Nova has no such host', now))
        elif service.disabled:
            self._settle(turn, service)
        elif turn.window.disabling is Disabling.DONE:
            # Doctor does not fight an operator, who may know better.
            why = 'somebody else has enabled the host'
            turn.decide(turn.window.failing(why, now))
        elif not self._awaits_a_call(turn):
            turn.decide(replace(turn.window, called_at=now, disabled_at=None))
            self._settle(turn, self._write(turn, service, _reason(turn)))

    def enable(self, turn: Turn) -> None:
        service = self._nova.get_service(turn.window.host)
        is_ours = service is not None and _is_ours(turn, service)
        # The call that had no answer has shown its effect.
        if is_ours != (turn.window.disabling is Disabling.DONE):
            _note_effect(turn, Disabling.DONE if is_ours else Disabling.NONE)
        if self._awaits_a_call(turn):
            return
        if service and is_ours:
            turn.record(replace(turn.window, called_at=clock.now()))
            service = self._write(turn, service, None)
        remark = 'the host is enabled'
        if service is None:
            remark = 'Nova has no such host'
        elif service.disabled:
            remark = 'the host stays disabled, as somebody else has decided'
        turn.record(course.ended(turn.window, remark, clock.now()))

    def _settle(self, turn: Turn, service: ComputeService) -> None:
        """Servers that were scheduled a moment ago must be in Nova's list."""
        now, is_ours = clock.now(), _is_ours(turn, service)
        disabled_at = turn.window.disabled_at or now
        window = replace(
            turn.window,
            disabling=Disabling.DONE if is_ours else Disabling.FOUND,
            disabled_at=disabled_at,
            called_at=None,
        )
        if now >= disabled_at + self._settle_time:
            why = f'the host {"is" if is_ours else "was already"} disabled'
            window = window.after(Signal.NEXT, why, now)
        turn.record(window)

    def _write(
        self, turn: Turn, service: ComputeService, reason: str | None
    ) -> ComputeService:
        try:
            return self._nova.set_disabled(service.id, reason)
        except RefusedError:
            _note_effect(turn, turn.window.disabling)
            raise

    def _awaits_a_call(self, turn: Turn) -> bool:
        """Were it to land late, it would undo whatever came after it."""
        called_at, now = turn.window.called_at, clock.now()
        if called_at is None or now >= called_at + self._nova.call_lifetime:
            return False
        why = 'waits to see whether a call without an answer takes effect'
        turn.record(turn.window.waiting(why, now))
        return True


def _note_effect(turn: Turn, disabling: Disabling) -> None:
    turn.record(replace(turn.window, disabling=disabling, called_at=None))


def _reason(turn: Turn) -> str:
    return f'{DISABLED_FOR_MAINTENANCE}{turn.session.id}'


def _is_ours(turn: Turn, service: ComputeService) -> bool:
    return service.disabled and service.disabled_reason == _reason(turn)
