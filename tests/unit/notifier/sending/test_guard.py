from ipaddress import ip_address
from types import SimpleNamespace

from doctor.cmd import options
from doctor.core.runtime import running
from doctor.inventory import store
from doctor.notifier.sending.guard import Guard
from tests.support.waiting import wait_until

API, COMPUTE = ip_address('2001:db8:d0c::1'), ip_address('2001:db8:d0c::2')


def test_the_guard_follows_the_clouds_addresses(db):
    def found(**addresses):
        as_text = {name: [str(a)] for name, a in addresses.items()}
        db.write(lambda tx: store.save_addresses(tx, as_text))

    conf = options.load(['--config-file=/dev/null'])
    guard = Guard(SimpleNamespace(conf=conf, db=db))
    found(api=API)

    with running([guard]):
        assert not guard.may_reach(API)
        assert guard.may_reach(COMPUTE)

        found(api=API, compute1=COMPUTE)

        wait_until(lambda: not guard.may_reach(COMPUTE))
