from doctor.core.schema import Id, Name, Word, key, optional, table, word_of
from doctor.drivers.oneview.ownership import Owner

nodes = table(
    'oneview_nodes',
    key('id', Id),
    optional('owner', word_of(Owner)),  # as administrators were last told
    optional('owed_in', Name),  # the stay from which it must be led on
)

# Those that are out of reach, once administrators have been told.
outages = table('oneview_outages', key('system', Word))
