"""Where a person is needed, and the command for it. No I/O."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from doctor.dashboard import impact, verdicts
from doctor.dashboard.reading import Json
from doctor.dashboard.situation import Situation
from doctor.dashboard.words import count, natural, some

_REPLAYS = 20


class Advice(NamedTuple):
    what: str
    command: str | None
    warning: str | None = None


def command(verb: str, *arguments: str, **options: str) -> str | None:
    """None if pasting it could do more than it seems to."""
    words = ['doctor', *verb.split()]
    words += [f'--{name}={value}' for name, value in options.items()]
    if any(argument.startswith('-') for argument in arguments):
        words.append('--')
    line = shlex.join([*words, *arguments])
    return line if line.isprintable() else None


def for_overview(now: Situation) -> Iterator[Advice]:
    for actions in now.actions.items:
        yield from for_actions(actions)
    for fault in now.details.items:
        yield from for_fault(fault)
    for session in now.sessions.items:
        yield from for_session(session)


def for_actions(actions: Json) -> Iterator[Advice]:
    if actions['paused_at']:
        yield Advice(
            'Actions are paused, so nothing is fenced or evacuated.',
            command('actions resume'),
            'First see who paused them, and why: doctor actions log',
        )
    if verdicts.is_braked(actions):
        held = (
            some(sorted(actions['hosts_held'], key=natural))
            or 'any host that fails'
        )
        yield Advice(
            f'The brake holds the actions on {held}.',
            command('actions release'),
            'First make sure that the hosts have failed, and not the '
            'monitors or their network. Doctor may power them off.',
        )


def for_fault(fault: Json) -> Iterator[Advice]:
    """What waits for a person, from a fault's detail."""
    hosts = fault['hosts'] or [fault]
    if any(host['state'] == 'awaiting_fence' for host in hosts):
        which = f'every host of {fault["subject"]}'
        which = which if fault['hosts'] else fault['host']
        yield Advice(
            f'Doctor has no proof that {which} is off, so it changes nothing '
            'in Nova. If it cannot fence by itself, vouch:',
            command('fault confirm', fault['id']),
            f'First check that {which} is really powered off. A server that '
            'runs in two places corrupts its disks.',
        )
    for host in hosts:
        if _awaits_take_back(fault, host):
            yield Advice(
                f'{host["host"]} is back, and waits to return to service.',
                command('host take-back', host['host']),
            )
    if stranded := impact.not_evacuated([fault]):
        names = some([server['name'] for server in stranded])
        yield Advice(
            f'Not evacuated from {fault["subject"]}: {names}. See why:',
            command('fault show', fault['id']),
        )
    failed = [d['id'] for d in fault['deliveries'] if d['state'] == 'failed']
    if failed and not fault['closed_at']:
        deliveries = count(len(failed), 'delivery', 'deliveries')
        which = f'the first {_REPLAYS}' if len(failed) > _REPLAYS else 'again'
        yield Advice(
            f'{deliveries} about {fault["subject"]} failed. Once the '
            f'receiver works, send {which}:',
            command('delivery replay', *failed[:_REPLAYS]),
        )


def options_for_fault(fault: Json, has_bmc: bool) -> Iterator[Advice]:
    """What a person may do, although nothing waits for it."""
    if fault['state'] == 'fenced' and has_bmc:
        yield Advice(
            'Once the host is repaired, start it:',
            command('host power-on', fault['host']),
        )
    if fault['state'] in ('suspected', 'open', 'awaiting_fence'):
        yield Advice(
            'If it is a false alarm, withdraw it:',
            command('fault clear', fault['id']),
        )


def for_session(session: Json) -> Iterator[Advice]:
    id = session['session_id']
    for host in session['ready']:
        yield Advice(
            f'{host} is ready for its maintenance. When the work is done:',
            command('maintenance done', id, host),
        )
    if session['state'] == 'MAINTENANCE_PAUSED':
        yield Advice(
            f'Maintenance is paused: {session["reason"]}. To go on anyway:',
            command('maintenance resume', id),
            'This takes more hosts out of a cloud that has a fault.',
        )


def lifting(block: Json) -> str | None:
    names = block['object_id'], block['entity']
    return command('block remove', *names, type=block['object_type'])


def ending(silence: Json) -> str | None:
    """A session's own silence ends with the work on its host."""
    is_sessions = silence['owner'] == 'maintenance'
    return None if is_sessions else command('silence end', silence['id'])


def _awaits_take_back(fault: Json, host: Json) -> bool:
    own = host['host'] if fault['hosts'] else None
    steps = [
        entry['step']
        for entry in fault['timeline']
        if entry['host'] == own
        and entry['step'] in ('awaits_take_back', 'taken_back')
    ]
    is_asked = bool(steps) and 'taken_back' not in steps
    return is_asked and host['state'] in ('recovering', 'restoring')
