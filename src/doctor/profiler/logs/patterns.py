"""Which lines of a log are checkpoints."""

import difflib
import re
from typing import Final, NamedTuple

from doctor.profiler.checkpoints import Point

GROUPS: Final = 'time', 'took', 'host', 'server', 'event', 'alarm'


class Pattern(NamedTuple):
    point: Point
    regex: re.Pattern[str]
    # It fits other lines too, so it counts only where a fault bears it out.
    tentative: bool = False


def parse(text: str) -> Pattern:
    """`CHECKPOINT REGEX`; the name may be written as the timeline has it."""
    for point in Point:
        name = point.replace('_', '[-_ ]')
        if found := re.fullmatch(rf'(?is)\s*{name}(?:[:=]|\s|$)(.*)', text):
            return Pattern(point, _compiled(point, found[1].strip()))
    word = ''.join(text.split()[:1])
    close = difflib.get_close_matches(word.lower(), list(Point), n=1)
    hint = f'did you mean {close[0]}?' if close else f'use {", ".join(Point)}'
    raise ValueError(f'{word!r} is no checkpoint; {hint}')


def _compiled(point: Point, text: str) -> re.Pattern[str]:
    if not text:
        raise ValueError(f'{point} needs a regular expression after it')
    try:
        regex = re.compile(text)
    except re.error as error:
        raise ValueError(f'the expression for {point}: {error}') from None
    if unknown := sorted(regex.groupindex.keys() - GROUPS):
        raise ValueError(
            f'the expression for {point} has a group {unknown[0]!r}; '
            f'the names are {", ".join(GROUPS)}'
        )
    return regex


# oslo.messaging's `log` driver writes each notification as JSON.
_NOTIFICATION = (
    r'\{{"message_id": "(?P<event>[\w-]+)", "publisher_id": "[^"]*", '
    r'"event_type": "{}"(?=.*?"host": "(?P<host>[^"]+)")'
).format
_TURNED_TO_ERROR = r'(?=.*?"state": "error")(?!.*?"old_state": "error")'
# Aodh's reason for an alarm. The server is there if the query names one.
_REASON = (
    r'because Event <id=(?P<event>[\w-]+),'
    r'event_type=(?:compute\.)?instance\.update>'
    r'(?:.*?"traits\.(?:instance|resource)_id"[^}]*"value": '
    r'"(?P<server>[^"]+)")?'
)
# With no bound, a long line that nearly fits would take hours.
_SOME = '.{0,2048}?'
_AT = r'(?P<time>\d{10}\.\d+)'

_CERTAIN = tuple(
    map(
        parse,
        [
            # Nova
            'marked_host_down '
            + _NOTIFICATION(r'service\.update')
            + '(?=.*?"forced_down": true)',
            f'marked_host_down calling method: {_SOME}"forced_down": ?true',
            f'set_server_error calling method: {_SOME}'
            r'"os-resetState": ?\{"state": ?"error"',
            'notified_server_error '
            + _NOTIFICATION(r'compute\.instance\.update')
            + _TURNED_TO_ERROR
            + '.*?"instance_id": "(?P<server>[^"]+)"',
            'notified_server_error '
            + _NOTIFICATION(r'instance\.update')
            + _TURNED_TO_ERROR
            + '.*?"uuid": "(?P<server>[^"]+)"',
            # Ceilometer says nothing of an event, but its messaging does.
            r"transformed_event NOTIFY exchange '[^']*' topic 'alarm\.all",
            # Aodh
            r'evaluated_event alarm (?P<alarm>[\w-]+) transitioning to alarm '
            + _REASON,
            rf'fired_alarm Notifying alarm (?>{_SOME} (?P<alarm>[\w-]+) with '
            r'severity \w+ from [\w ]{2,20} to alarm with action )'
            f'{_SOME} {_REASON}',
            r'handled_alarm Notifying alarm <(?P<alarm>[\w-]+)> gets '
            r'response: 2\d\d',
            # OPNFV Doctor's test, and its monitor, inspector and consumer
            f'host_down doctor set link down at {_AT}',
            f'raw_failure doctor monitor detected at {_AT}',
            f'found_affected event posted in sample inspector at {_AT}',
            r'marked_host_down doctor mark host\((?P<host>[^()]+)\) down at '
            + _AT,
            r'set_server_error doctor mark vm\((?P<server>.{1,300})\) '
            f'error at {_AT}',
            r'notified_server_error doctor compute\.instance\.update '
            r'vm\((?P<server>.{1,300})\) error ' + _AT,
            f'received_alarm doctor consumer notified at {_AT}',
        ],
    )
)
# All that nova-api logs by default; it does not say which action it was.
_ACTION = parse(
    r'set_server_error "POST \S*/servers/(?P<server>[\w-]+)/action[^"]*" '
    r'status: 202 .{0,80}time: (?P<took>\d+\.\d+)'
)._replace(tentative=True)
# Of those for one checkpoint, the first that a fault has lines of counts.
DEFAULTS: Final = (*_CERTAIN, _ACTION)
