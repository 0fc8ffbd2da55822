"""The bodies of requests, as people and OPNFV's tools write them."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

import pydantic
from oslo_config import cfg

from doctor.core import clock
from doctor.core.http import inputs
from doctor.core.schema import NAME_LENGTH
from doctor.maintenance.options import LONGEST
from doctor.maintenance.rules.terms import Action, Terms, Type
from doctor.maintenance.rules.window import Told

MAX_HOSTS = 10_000
MAX_CONCURRENCY = 100

_FURTHEST = timedelta(days=366)
_SLOW_CLOCK = timedelta(minutes=5)
_SHORT_FORMS = {
    'LIVE': 'LIVE_MIGRATE',
    'LIVE_MIGRATION': 'LIVE_MIGRATE',
    'COLD_MIGRATE': 'MIGRATE',
    'LEAVE': 'LEAVE_IN_PLACE',
    'OWN': 'OWN_ACTION',
}
_YEAR_FIRST = re.compile(r'(\d{4})[-/.](\d\d?)[-/.](\d\d?)')


def plain_id(text: str) -> str:
    return text.strip().lower()


def _constant(text: object) -> object:
    if not isinstance(text, str):
        return text
    word = re.sub(r'[\s_-]+', '_', text.strip()).upper()
    return _SHORT_FORMS.get(word, word)


def _listed(items: object) -> object:
    """Commas and line breaks may divide the items too."""
    items = [items] if isinstance(items, str) else items
    if not (isinstance(items, list) and all(type(i) is str for i in items)):
        return items
    parts = (part for item in items for part in re.split(r'[,;\n]', item))
    return [part.strip() for part in parts if part.strip()]


def _moment(text: object) -> datetime:
    """A time without a zone is UTC, as in OPNFV."""
    now = clock.now()
    plain = ' '.join(str(text).upper().split())
    if plain == 'NOW':
        return now
    try:
        if not (date := _YEAR_FIRST.match(plain)):
            raise ValueError('the year must come first')
        rest = re.sub(r' ?(UTC|GMT)$', 'Z', plain[date.end() :])
        rest = re.sub(r'^[ T](\d):', r' 0\1:', rest)
        rest = re.sub(r' (?=[-+Z])', '', rest)
        at = datetime.fromisoformat(
            '{}-{:0>2}-{:0>2}{}'.format(*date.groups(), rest)
        )
    except ValueError as error:
        raise ValueError(
            f'{str(text)[:40]!r} is not a time like 2030-01-31 22:00 or '
            f'2030-01-31T22:00+01:00 ({str(error)[:60]})'
        ) from None
    at = at.replace(tzinfo=at.tzinfo or UTC)
    if at < now - _SLOW_CLOCK:
        raise ValueError(f'{at} is in the past; it is now {now:%F %T} UTC')
    if at > now + _FURTHEST:
        raise ValueError(f'{at} is more than a year away')
    return at.astimezone(UTC)


_AnAction = Annotated[Action, pydantic.BeforeValidator(_constant)]
_Hosts = Annotated[
    list[inputs.Name],
    pydantic.Field(max_length=MAX_HOSTS),
    pydantic.BeforeValidator(_listed),
]
_Seconds = Annotated[float, pydantic.Field(ge=0, le=LONGEST)]
_ServerId = Annotated[inputs.Id, inputs.ANY_CASE]


class NewSession(inputs.Input):
    hosts: _Hosts = []
    domain: inputs.Name | None = None
    all_hosts: bool = False
    type: Annotated[Type, inputs.ANY_CASE] = Type.FULL
    maintenance_at: (
        Annotated[datetime, pydantic.BeforeValidator(_moment)] | None
    ) = None
    allowed_actions: (
        Annotated[list[_AnAction], pydantic.BeforeValidator(_listed)] | None
    ) = None
    default_action: _AnAction | None = None
    concurrency: int = pydantic.Field(1, ge=1, le=MAX_CONCURRENCY)
    lead_time: _Seconds | None = None
    reply_timeout: _Seconds | None = None
    duration: _Seconds | None = pydantic.Field(None, gt=0)
    max_failures: int = pydantic.Field(0, ge=0, le=MAX_HOSTS)
    override_refusals: bool = False
    manual: bool = pydantic.Field(False, description='do not run the command')
    purpose: inputs.Prose = pydantic.Field('', description='projects see none')
    metadata: dict[str, pydantic.JsonValue] = pydantic.Field(
        {}, description='passed on to projects'
    )
    # OPNFV's clients send these two.
    state: Annotated[Literal['maintenance'], inputs.ANY_CASE] | None = None
    workflow: Annotated[Literal['default'], inputs.ANY_CASE] | None = None

    @pydantic.field_validator('metadata')
    @classmethod
    def _fits_a_trait(cls, metadata: dict[str, Any]) -> dict[str, Any]:
        if len(json.dumps(metadata)) > NAME_LENGTH:
            raise ValueError(f'at most {NAME_LENGTH} characters, as JSON')
        return metadata

    @pydantic.model_validator(mode='after')
    def _is_coherent(self) -> Self:
        if [bool(self.hosts), bool(self.domain), self.all_hosts].count(
            True
        ) != 1:
            raise ValueError('give one of hosts, domain and all_hosts')
        if self.allowed_actions == []:
            raise ValueError('allowed_actions: name at least one')
        allowed, default = self._actions()
        if self.type is Type.FULL and Action.LEAVE_IN_PLACE in (
            *allowed,
            default,
        ):
            raise ValueError(
                'LEAVE_IN_PLACE is not allowed with the type full, which '
                'empties the host'
            )
        if default not in allowed:
            raise ValueError(
                f'default_action: {default} is not among the allowed actions, '
                f'{", ".join(allowed)}'
            )
        return self

    def terms(self, defaults: cfg.ConfigOpts, now: datetime) -> Terms:
        allowed, default = self._actions()
        times = {
            name: defaults[name]
            for name in ('lead_time', 'reply_timeout', 'duration')
            if getattr(self, name) is None
        }
        settled = {
            'maintenance_at': self.maintenance_at or now,
            'allowed_actions': allowed,
            'default_action': default,
        }
        return Terms.model_validate(dict(self) | times | settled)

    def _actions(self) -> tuple[list[Action], Action]:
        usual = [Action.LIVE_MIGRATE, Action.MIGRATE, Action.OWN_ACTION]
        if self.type is Type.REBOOT:
            usual.insert(0, Action.LEAVE_IN_PLACE)
        allowed = list(dict.fromkeys(self.allowed_actions or usual))
        return allowed, self.default_action or allowed[0]


class Reply(inputs.Input):
    """A server that is not named gets `instance_action`, or the default."""

    state: Annotated[inputs.Id, pydantic.BeforeValidator(_constant)] = (
        f'ACK_{Told.PLANNED}'
    )
    instance_actions: dict[_ServerId, _AnAction] = {}
    instance_action: _AnAction | None = None
    reason: inputs.Prose = ''
    session_id: _ServerId | None = None
    instance_ids: list[inputs.Id] = pydantic.Field([], description='ignored')

    @property
    def refuses(self) -> bool:
        return self.state.startswith('NACK')

    @property
    def is_a_receipt(self) -> bool:
        """OPNFV's managers acknowledge news that asks them nothing, too."""
        return self.state.partition('_')[2] not in ('', Told.PLANNED)

    @pydantic.model_validator(mode='after')
    def _is_coherent(self) -> Self:
        known = ['ACK', 'NACK', f'NACK_{Told.PLANNED}']
        if self.state not in (*known, *(f'ACK_{told}' for told in Told)):
            raise ValueError(
                f'state: must be ACK_{Told.PLANNED} or NACK_{Told.PLANNED}'
            )
        if self.reason and 'state' not in self.model_fields_set:
            # It reads like a refusal, and would be taken for an agreement.
            raise ValueError(
                f'state: with a reason, say ACK_{Told.PLANNED} or '
                f'NACK_{Told.PLANNED}'
            )
        chooses = self.instance_actions or self.instance_action
        if chooses and (self.refuses or self.is_a_receipt):
            raise ValueError(f'state: {self.state} cannot go with actions')
        return self


class Done(inputs.Input):
    hosts: _Hosts = pydantic.Field(
        [], description='needless while only one is in maintenance'
    )

    @pydantic.field_validator('hosts', mode='before')
    @classmethod
    def _is_not_blank(cls, hosts: object) -> object:
        """An unset variable must not stand for whichever host is ready."""
        if hosts != [] and _listed(hosts) == []:
            raise ValueError('names no host')
        return hosts


class Cancel(inputs.Input):
    reason: inputs.Prose = ''
    force: bool = pydantic.Field(
        False, description='wait neither for moves nor for hosts to return'
    )
