"""The ordinary ways in which the same JSON may be written."""

import json


def rewritten(text, key=str, string=str):
    def walk(value):
        if isinstance(value, dict):
            return {key(k): walk(v) for k, v in value.items()}
        if isinstance(value, list):
            return [walk(item) for item in value]
        return string(value) if isinstance(value, str) else value

    return json.dumps(walk(json.loads(text)), ensure_ascii=False)


def other_time(text):
    return '4. März 2026 5:06' if text.startswith('2026-') else text


def accented(text):
    """Each object gains a field that no parser reads."""
    return text.replace('{\n', '{"r\xe9f": "Z\xfcrich",\n')


VARIANTS = {
    'byte order mark': lambda t: t.encode('utf-8-sig'),
    'saved on Windows': lambda t: t.replace('\n', '\r\n').encode('utf-16'),
    'upper-case keys': lambda t: rewritten(t, key=str.upper),
    'upper-case values': lambda t: rewritten(t, string=str.upper),
    'lower-case values': lambda t: rewritten(t, string=str.lower),
    'padding': lambda t: rewritten(t, ' {} '.format, '\t{}\xa0'.format),
    'other times': lambda t: rewritten(t, string=other_time).encode(),
    'accents': lambda t: accented(t).encode(),
}
