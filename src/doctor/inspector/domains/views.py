"""What the routes of domains take and answer."""

import unicodedata
from datetime import datetime
from typing import Annotated, Self

import pydantic

from doctor.core.http import inputs
from doctor.inspector.domains import rules
from doctor.inventory.domain_tables import Source

MAX_NAME_LENGTH = 200
MAX_LIST_LENGTH = 1000


def _tidy(text: str) -> str:
    tidy = ' '.join(unicodedata.normalize('NFC', text).split())
    if not tidy:
        raise ValueError('must not be empty')
    if not tidy.isprintable():
        raise ValueError('must not hold control or invisible characters')
    return tidy


def _not_an_id(name: str) -> str:
    if rules.as_uuid(name):
        raise ValueError("must not be a UUID, which means a domain's id")
    return name


# Tidied first, so that the limits hold for what is stored.
_TIDY = pydantic.BeforeValidator(
    lambda text: _tidy(text) if isinstance(text, str) else text
)
DomainName = Annotated[
    str,
    pydantic.StringConstraints(max_length=MAX_NAME_LENGTH),
    pydantic.AfterValidator(_not_an_id),
    _TIDY,
]
Kind = Annotated[str, *inputs.text_up_to(32), inputs.ANY_CASE, _TIDY]
# A Nova aggregate's id is a number.
Aggregate = Annotated[
    str,
    pydantic.Field(coerce_numbers_to_str=True),
    pydantic.StringConstraints(strip_whitespace=True, max_length=255),
]
Names = Annotated[
    list[inputs.Name], pydantic.Field(max_length=MAX_LIST_LENGTH)
]


class Named(inputs.Input):
    name: DomainName


class NewDomain(inputs.Input):
    name: DomainName | None = None
    kind: Kind = 'other'
    hosts: Names = []
    aggregate: Aggregate | None = None

    @pydantic.model_validator(mode='after')
    def _own_or_adopted(self) -> Self:
        if self.aggregate is None and self.name is None:
            raise ValueError('give a name, or an aggregate to adopt')
        if self.aggregate is not None and self.hosts:
            raise ValueError('hosts: an adopted aggregate brings its own')
        return self


class DomainFilter(inputs.Page):
    name: inputs.Name | None = None
    kind: Kind | None = None


class HostDomains(inputs.Input):
    """Both the answer and the request, so that one can be made the other."""

    domains: Names
    resource_provider_generation: int = pydantic.Field(ge=0, strict=True)


class DomainView(pydantic.BaseModel):
    id: str
    name: str
    kind: str
    source: Source
    nova_aggregate_id: int | None
    created_at: datetime
    hosts: list[str]


class DomainList(pydantic.BaseModel):
    domains: list[DomainView]
