"""The fault domains, and a copy of what Placement says of their members."""

import enum

import sqlalchemy as sa

from doctor.core import schema
from doctor.core.schema import Id, Name, Time, Word, key, optional, required


class Source(enum.StrEnum):
    """Whose the aggregate is."""

    DOCTOR = 'doctor'
    NOVA = 'nova'
    PLACEMENT = 'placement'


domains = schema.table(
    'domains',
    key('id', Id),  # the aggregate's UUID
    required('name', Name),
    required('name_key', Id),  # the same for all spellings of the name
    required('kind', Word),
    required('source', schema.word_of(Source)),
    optional('nova_aggregate_id', sa.Integer),
    required('created_at', Time),
    sa.Index(None, 'name'),
    sa.Index(None, 'name_key', unique=True),
)

members = schema.table(
    'domain_members',
    key('domain_id', Id),
    key('host', Name),
    required('provider_id', Id),
    sa.Index(None, 'host'),
)

# Orders those who write a host's rows in `members`.
versions = schema.table(
    'domain_host_versions',
    key('host', Name),
    required('revision', sa.BigInteger),  # counts those writes
    required('generation', sa.BigInteger),  # the provider's, when last known
)
