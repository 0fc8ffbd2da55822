"""Whatever stands in any field, what comes out can be stored and shown."""

import json

import pydantic
import pytest

from doctor.core.config import ConfigError
from doctor.core.http.errors import BadRequestError, TooLargeError
from doctor.monitor.formats import batch
from doctor.monitor.formats.addresses import AddressBook
from doctor.monitor.reports import Report
from tests.support import formats
from tests.support.senders import SAMPLES

ODD = [None, True, 7, float('nan'), '', [], [[]], {}, {'': {}}]
ODD += ['a\0b', '\ud800', 'x' * 256, 'İ' * 255]
NAMES = ('type', 'hostname', 'domain', 'component', 'nic', 'mac', 'physnet')


def with_one_replaced(value, odd):
    yield odd
    if isinstance(value, dict):
        for key, child in value.items():
            yield from (
                value | {key: v} for v in with_one_replaced(child, odd)
            )
    elif isinstance(value, list):
        for at, child in enumerate(value):
            for changed in with_one_replaced(child, odd):
                yield [*value[:at], changed, *value[at + 1 :]]


@pytest.mark.parametrize(
    'kind', ['alertmanager', 'collectd', 'doctor', 'masakari', 'redfish']
)
def test_no_value_crashes_a_parser_or_reaches_the_database(kind):
    format, reports = formats.format_of(kind), []
    for path in SAMPLES.glob(f'{kind}-*.json'):
        sample = json.loads(path.read_bytes())
        for body in (b for odd in ODD for b in with_one_replaced(sample, odd)):
            try:
                reports += batch.read(format, body).reports.values()
            except BadRequestError as error:
                assert str(error).encode()

    assert reports
    shown = pydantic.TypeAdapter(dict)
    for report in reports:
        names = [getattr(report, name) or '' for name in NAMES]
        assert max(map(len, names)) <= 255
        detail = formats.verdict_on(report).detail
        assert b'\0' not in ''.join([*names, detail, report.remark]).encode()
        assert shown.dump_json(json.loads(report.event))


def test_a_bad_item_is_named_and_the_others_are_kept(sample):
    body = sample('monitors/alertmanager-firing.json')
    (good,) = body['alerts']
    labels = good['labels']
    body['alerts'] = [
        'HostDown',
        good | {'labels': labels | {'instance': 'c' * 256}},
        good | {'labels': labels | {'instance': ['compute1']}},
        good | {'Status': 'resolved'},
        good | {'annotations': {'summary': 'a\0' * 5000}},
    ]

    read = batch.read(formats.format_of('alertmanager'), body)

    assert [item.detail for item in read.bad] == [
        'expected a JSON object, not text',
        'labels.instance: has more than 255 characters',
        'labels.instance: expected text, not a list',
        'status: is given twice, differently',
    ]
    assert formats.said(read.reports[4]).status == 'down'


def test_a_batch_is_bounded():
    with pytest.raises(TooLargeError):
        batch.read(formats.format_of('collectd'), [{}] * 1001)


@pytest.mark.parametrize(
    ('written', 'host'),
    [
        ('192.0.2.4:9100', 'compute4'),
        ('[2001:DB8:0::4]:9100', 'compute4'),
        ('192.0.2.5', 'compute5'),
        ('192.0.2.40', '192.0.2.40'),
        ('compute4.west', 'compute4.west'),
        (None, None),
    ],
)
def test_an_address_can_stand_for_a_host(written, host):
    book = AddressBook(
        ['compute4 192.0.2.4, 2001:db8::4  # old\ncompute5 192.0.2.5', ' ']
    )
    report = Report(type='t', event='{}', hostname=written)
    assert book.named(report).hostname == host


@pytest.mark.parametrize(
    ('rows', 'cause'),
    [
        (['compute4'], 'expected HOST ADDRESS'),
        (['192.0.2.4 compute4'], "'compute4' does not appear to be an IP"),
        (['a 192.0.2.4', 'b 192.0.2.4'], "192.0.2.4 is a's"),
    ],
)
def test_a_bad_row_of_addresses_is_named(rows, cause):
    with pytest.raises(ConfigError, match=f'host_address: .*{cause}'):
        AddressBook(rows)
