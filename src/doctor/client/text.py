"""Faults and deliveries as lines for a terminal."""

import textwrap
from datetime import datetime

from doctor.client.connection import Json


def printable(text: str) -> str:
    """Names come from tenants and monitors, and must not steer a terminal."""
    return ''.join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def timeline_lines(fault: Json) -> list[str]:
    start = datetime.fromisoformat(fault['opened_at'])
    names = {
        server['server_id']: server['name'] for server in fault['servers']
    }
    width = max(len(entry['step']) for entry in fault['timeline'])
    lines = []
    for entry in fault['timeline']:
        offset = (datetime.fromisoformat(entry['at']) - start).total_seconds()
        subject = names.get(entry['server_id']) or entry['host']
        detail = (
            f'{subject}: {entry["detail"]}' if subject else entry['detail']
        )
        lines.append(f'{offset:+9.3f} s  {entry["step"]:{width}}  {detail}')
    return lines


def host_lines(fault: Json) -> list[str]:
    return [f'{h["id"]}  {h["host"]}  {h["state"]}' for h in fault['hosts']]


def port_lines(fault: Json) -> list[str]:
    fields = 'port_id', 'name', 'level', 'mark', 'outcome', 'reason'
    return [
        '  '.join(port[field] for field in fields if port[field])
        for port in fault['ports']
    ]


def server_lines(fault: Json) -> list[str]:
    lines = []
    for server in fault['servers']:
        course = f'{server["step"]}  {server["reason"]}'.rstrip()
        if own := server['evacuation']:
            stage = f'evacuation {own["stage"]}  {own["reason"]}'.rstrip()
            is_all = server['step'] in ('untouched', 'evacuated', 'left_alone')
            course = stage if is_all else f'{course}; {stage}'
        lines.append(f'{server["server_id"]}  {server["name"]}  {course}')
    return lines


def delivery_lines(fault: Json) -> list[str]:
    return [
        f'{d["event_type"]} for {d["resource_id"]}: {d["state"]}'
        + (f' ({d["last_error"]})' if d['last_error'] else '')
        for d in fault['deliveries']
    ]


def attempt_lines(delivery: Json) -> list[str]:
    lines = []
    for attempt in delivery['log']:
        start = datetime.fromisoformat(attempt['started_at'])
        took = datetime.fromisoformat(attempt['ended_at']) - start
        outcome = (
            attempt['error'] or f'delivered ({attempt["status"] or "log"})'
        )
        lines.append(
            f'{start:%F %T} UTC  {took.total_seconds():6.3f} s  {outcome}'
        )
    return lines


def wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 76, break_on_hyphens=False)
