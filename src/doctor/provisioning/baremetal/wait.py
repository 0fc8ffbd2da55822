"""A wait, and the decision whether it is over."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from doctor.provisioning.baremetal.handlers import (
    Event,
    Evidence,
    Handler,
    Outcome,
    Port,
    Verdict,
)
from doctor.provisioning.baremetal.states import Operation

LOG = logging.getLogger(__name__)

_MAX_REASON = 2000


@dataclass(frozen=True)
class Wait:
    id: str
    node_id: str
    operation: Operation
    handlers: list[str]
    vifs: dict[str, str]  # each Neutron port's network, by its id
    outcome: Outcome
    reason: str
    started_at: datetime
    deadline: datetime
    ended_at: datetime | None


@dataclass(frozen=True)
class Sight:
    """What Neutron answered, or why it did not."""

    ports: Mapping[str, Port]
    problem: str | None = None


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: str
    waiting_for: list[str]


def decide(
    wait: Wait,
    handlers: Mapping[str, Handler],
    sight: Sight,
    events: Mapping[str, Sequence[Event]],
    now: datetime,
) -> Decision:
    """Every handler must be content at once: a port can go down again."""
    verdicts = {
        name: _ask(handlers.get(name), wait, sight, events)
        for name in wait.handlers
    }

    def having(outcome: Outcome) -> list[str]:
        return [name for name, v in verdicts.items() if v.outcome is outcome]

    def why(names: Sequence[str]) -> str:
        reasons = (f'{name}: {verdicts[name].reason}' for name in names)
        return '; '.join(reasons).replace('\0', '')[:_MAX_REASON]

    if failed := having(Outcome.FAILED):
        return Decision(Outcome.FAILED, why(failed), [])
    # Before the deadline is weighed, which may have passed in Doctor's
    # absence and through no fault of the ports.
    if not (pending := having(Outcome.WAITING)):
        return Decision(Outcome.DONE, why(wait.handlers), [])
    if now < wait.deadline:
        return Decision(Outcome.WAITING, why(pending), pending)
    allowed = (wait.deadline - wait.started_at).total_seconds()
    reason = f'timed out after {allowed:g} s; {why(pending)}'
    return Decision(Outcome.FAILED, reason, [])


def tidies_up_after(wait: Wait, earlier: Wait) -> bool:
    """Ironic takes a ramdisk's ports away when they have failed."""
    undoing = [name.replace('add_', 'remove_', 1) for name in earlier.handlers]
    return (
        earlier.outcome is Outcome.FAILED
        and earlier.operation is wait.operation
        and wait.handlers == undoing != earlier.handlers
    )


def _ask(
    handler: Handler | None,
    wait: Wait,
    sight: Sight,
    events: Mapping[str, Sequence[Event]],
) -> Verdict:
    if handler is None:
        return Verdict(Outcome.FAILED, 'doctor-provisioning lacks the handler')
    if handler.network and sight.problem:
        return Verdict(Outcome.WAITING, sight.problem)
    ports = {
        id: sight.ports.get(id)
        for id, network in wait.vifs.items()
        if network == handler.network
    }
    heard = events.get(handler.event, ())
    try:
        verdict = handler.judge(
            Evidence(wait.node_id, wait.started_at, ports, heard)
        )
        return Verdict(Outcome(verdict.outcome), str(verdict.reason))
    except Exception as error:  # another package's code; other nodes go on
        LOG.exception('A handler of wait %s failed', wait.id)
        return Verdict(Outcome.FAILED, f'the handler raised {error!r}')
