"""Keeping the ledger and the ports that Neutron holds in step.

The driver's messages only prompt a look, and a sweep makes up for those that
are lost. What Neutron is owed is stored, and asked for until it is done.
"""

import threading
from collections.abc import Collection, Mapping
from typing import Any

import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import in_chunks
from doctor.core.http import inputs
from doctor.core.loop import Loop
from doctor.core.rpc import Context, exposed
from doctor.core.runtime import Runtime
from doctor.drivers.ml2 import Ml2Driver
from doctor.provisioning.blocks import forms
from doctor.provisioning.blocks.entry import Act, Entry, Key
from doctor.provisioning.blocks.intake import Intake
from doctor.provisioning.blocks.ports import following
from doctor.provisioning.blocks.ports.rules import PORT
from doctor.provisioning.blocks.tables import objects

_LEASE = 'provisioning:ports'
# Neutron takes tens of milliseconds over each, and must answer in time.
_RELEASES_PER_CALL = 25


class _Prompt(inputs.Input):
    ports: dict[forms.ObjectId, int] = pydantic.Field(max_length=100_000)


class PortSync:
    def __init__(
        self, runtime: Runtime, intake: Intake, driver: Ml2Driver
    ) -> None:
        self._leases = runtime.leases
        self._ledger, self._ports = intake.ledger, intake.ports
        self._driver = driver
        self._prompts: dict[str, int] = {}
        self._prompts_lock = threading.Lock()
        self._interval: float = runtime.conf.provisioning.sweep_interval
        self._reader = Loop('looking at ports', self._follow_prompts, 1)
        self._releaser = runtime.lookout.loop(
            'releasing ports',
            self._release,
            0.25,
            sa.select(objects.c.object_key).where(objects.c.owed.is_not(None)),
        )
        self._sweeper = Loop('sweeping ports', self._sweep, self._interval)

    def start(self) -> None:
        for loop in (self._reader, self._releaser, self._sweeper):
            loop.start()

    def stop(self) -> None:
        for loop in (self._reader, self._releaser, self._sweeper):
            loop.stop()

    @exposed
    def ports_changed(self, context: Context, ports: Any) -> None:
        """For each, the revision after which it was bound anew, or -1."""
        prompts = inputs.parse(_Prompt, {'ports': ports}).ports
        self._remember(prompts)
        self._reader.wake()
        # Not left to the next look: the next message may be an agent's report.
        self._note_rebindings(prompts)

    def _follow_prompts(self) -> None:
        with self._prompts_lock:
            prompts, self._prompts = self._prompts, {}
        try:
            self._note_rebindings(prompts)
            self._look(prompts)
        except Exception:
            self._remember(prompts)
            raise

    def _note_rebindings(self, prompts: Mapping[str, int]) -> None:
        act = Act(clock.now())
        self._ledger.change_each(
            [Key(PORT, id) for id, after in prompts.items() if after >= 0],
            lambda e: following.note_rebinding(e, prompts[e.key.id], act),
        )

    def _remember(self, prompts: Mapping[str, int]) -> None:
        with self._prompts_lock:
            for id, after in prompts.items():
                self._prompts[id] = max(after, self._prompts.get(id, -1))

    def _sweep(self) -> float | None:
        if not self._leases.acquire(_LEASE):
            return min(self._interval, 1)
        known = self._ledger.keys(objects.c.held, limit=None)
        self._look({*self._driver.held_port_ids(), *(k.id for k in known)})
        return None

    def _look(self, ids: Collection[str]) -> None:
        for some in in_chunks(sorted(ids)):
            update = self._ports.look(some)
            self._ledger.change_each([Key(PORT, id) for id in some], update)
            self._releaser.wake()

    def _release(self) -> None:
        keys = self._ledger.keys(objects.c.owed.is_not(None), limit=None)
        for some in in_chunks(keys, _RELEASES_PER_CALL):
            if not self._leases.acquire(_LEASE):
                return
            self._release_some(some)

    def _release_some(self, keys: Collection[Key]) -> None:
        owed: dict[str | None, dict[str, int]] = {'release': {}, 'error': {}}
        for key, entry in self._ledger.read(keys).items():
            if entry.hold and entry.owed:
                owed[entry.owed][key.id] = entry.hold.port.revision
        released = self._driver.release(owed['release'])
        self._driver.put_in_error(owed['error'])

        def note_release(entry: Entry) -> None:
            revision = released[entry.key.id]
            if entry.hold and entry.hold.port.revision <= revision:
                entry.hold = entry.hold.ended_at(revision)

        done = [Key(PORT, id) for id in released]
        self._ledger.change_each(done, note_release)
        # The others have changed since the last look.
        others = [key for key in keys if key.id not in released]
        update = self._ports.look([key.id for key in others])
        self._ledger.change_each(others, update)
