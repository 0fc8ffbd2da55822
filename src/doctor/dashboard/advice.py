"""Where a person is needed, and the command for it. No I/O."""

import shlex
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from doctor.dashboard import impact, verdicts
from doctor.dashboard.reading import Json
from doctor.dashboard.situation import Situation
from doctor.dashboard.words import count, natural, seconds_since, some

_REPLAYS = 20
_ALIVE_FOR = 60  # seconds, as Nova counts a heartbeat
# The inspector's words, in a fault's reason.
_SEEMS_ALIVE = (
    'not powered off: it has shown life',
    'not powered off: it still answers',
    'not powered off: it was powered on',
)
_IS_SWITCHING = 'powering it off', 'powering the host on'
_ASKS_FOR_PROOF = '`doctor fault confirm`'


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
    is_blind = bool(verdicts.doubts_about(now.services, 'inspector'))
    for fault in now.details.items:
        yield from for_fault(fault, now.now, is_blind)
    for fault in now.aftermaths.items:
        yield from _unrevived(fault, fault['servers'])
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


def for_fault(fault: Json, now: datetime, is_blind: bool) -> Iterator[Advice]:
    """From a fault's detail. `is_blind`: the inspector is out of order."""
    hosts = fault['hosts'] or [fault]
    yield from _fences(fault, now, is_blind)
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
    yield from _unrevived(fault, impact.not_revived([fault]))
    failed = [d['id'] for d in fault['deliveries'] if d['state'] == 'failed']
    if failed and not fault['closed_at']:
        deliveries = count(len(failed), 'delivery', 'deliveries')
        which = f'the first {_REPLAYS}' if len(failed) > _REPLAYS else 'again'
        yield Advice(
            f'{deliveries} about {fault["subject"]} failed. Once the '
            f'receiver works, send {which}:',
            command('delivery replay', *failed[:_REPLAYS]),
        )


def _fences(fault: Json, now: datetime, is_blind: bool) -> Iterator[Advice]:
    """Nobody is invited to vouch for a host that may be running."""
    hosts = [h for h in fault['hosts'] or [fault] if not h['closed_at']]
    waiting = [host for host in hosts if _awaits_proof(host)]
    alive = [host for host in waiting if _seems_alive(host, now, is_blind)]
    powered = [h for h in waiting if h['bmc_reads_on'] and h not in alive]
    silent = [host for host in waiting if host not in alive + powered]
    # A domain's confirmation covers all its hosts, those that are back too.
    is_whole = all(h in silent or h['state'] == 'fenced' for h in hosts)
    if silent and fault['hosts'] and is_whole:
        which = f'every host of {fault["subject"]}'
        if len(hosts) < len(fault['hosts']):
            which += ' whose fault is still open'
        yield _vouching(fault, which)
    else:
        yield from (_vouching(host, host['host']) for host in silent)
    for host in alive:
        yield Advice(
            f'{host["host"]} is reported down, but has shown life. See what '
            'Doctor saw:',
            command('fault show', host['id']),
            'Do not confirm it while it may be running.',
        )
    for host in powered:
        yield Advice(
            f'{host["host"]} is reported down, but its BMC reads on. If it '
            'has failed, power it off; Doctor will notice. See why Doctor '
            'has not done so:',
            command('fault show', host['id']),
            'Do not confirm it while it may be running.',
        )
    if not waiting and any(
        own['stage'] == 'queued' and _ASKS_FOR_PROOF in own['reason']
        for own in filter(None, (s['evacuation'] for s in fault['servers']))
    ):
        yield Advice(
            f'Evacuations from {fault["subject"]} wait, as a BMC no longer '
            'shows their host off. See which:',
            command('fault show', fault['id']),
        )


def _vouching(fault: Json, which: str) -> Advice:
    return Advice(
        f'Doctor has no proof that {which} is off, so it changes nothing '
        'in Nova. If it cannot fence by itself, vouch:',
        command('fault confirm', fault['id']),
        f'First check that {which} is really powered off. A server that '
        'runs in two places corrupts its disks.',
    )


def _awaits_proof(host: Json) -> bool:
    is_switching = host['reason'].startswith(_IS_SWITCHING)
    return host['state'] == 'awaiting_fence' and not is_switching


def _seems_alive(host: Json, now: datetime, is_blind: bool) -> bool:
    if at := host['maybe_alive_at']:
        age = seconds_since(at, now)
        # Silence says nothing while Doctor would not hear a heartbeat.
        still_counts = age < _ALIVE_FOR or is_blind or host['problem']
        if still_counts and age < seconds_since(host['opened_at'], now):
            return True
    return bool(host['reason'].startswith(_SEEMS_ALIVE))


def _unrevived(fault: Json, servers: list[Json]) -> Iterator[Advice]:
    if servers:
        names = some([server['name'] for server in servers])
        yield Advice(
            f'Left in error by the fault of {fault["subject"]}: {names}. '
            'Doctor does not try again. See why:',
            command('fault show', fault['id']),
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
    failed = {
        window['host']: window['reason']
        for window in session['under_way']
        if window['work'] == 'command_failed'
    }
    for host in session['ready']:
        done = command('maintenance done', id, host)
        if host in failed:
            yield Advice(
                f'{host} {failed[host]}. Once the host is in order:',
                done,
                'This puts the host back in service as it is.',
            )
        else:
            text = 'is ready for its maintenance. When the work is done:'
            yield Advice(f'{host} {text}', done)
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


def _steps(fault: Json, host: Json, *wanted: str) -> list[str]:
    own = host['host'] if fault['hosts'] else None
    return [
        entry['step']
        for entry in fault['timeline']
        if entry['host'] == own and entry['step'] in wanted
    ]


def _awaits_take_back(fault: Json, host: Json) -> bool:
    steps = _steps(fault, host, 'awaits_take_back', 'taken_back')
    is_asked = bool(steps) and 'taken_back' not in steps
    return is_asked and host['state'] in ('recovering', 'restoring')
