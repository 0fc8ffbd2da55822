"""What terminals, journals and containers put around a program's line."""

import json
import re

_COLOUR = re.compile(r'(?:\x1b|#033)\[[\d;]*[mK]')


def removed(text: str) -> str:
    """A record in JSON becomes its time and its message."""
    if text.startswith('{'):
        text = _of_record(text)
    return _COLOUR.sub('', text.strip())


def _of_record(text: str) -> str:
    try:
        match json.loads(text):
            # The journal has a message with colours as a list of bytes.
            case {'__REALTIME_TIMESTAMP': at, 'MESSAGE': list(octets)}:
                return f'{at} {bytes(octets).decode(errors="replace")}'
            case (
                {'__REALTIME_TIMESTAMP': at, 'MESSAGE': message}
                | {'time': at, 'log': message}  # Docker's
                | {'created': at, 'message': message}  # oslo.log's
            ):
                return f'{at} {message}'
    except (ValueError, TypeError, RecursionError):
        pass
    return text
