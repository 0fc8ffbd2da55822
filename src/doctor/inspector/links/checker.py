"""Asking Neutron about the ports of open faults, to correct the map."""

import functools
import re
from collections.abc import Callable, Collection, Mapping
from datetime import timedelta
from typing import NamedTuple

from doctor.core import clock, liveness
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError
from doctor.drivers.neutron.topology import NeutronTopology
from doctor.inspector.faults.fault import Fault
from doctor.inspector.links import store
from doctor.inspector.links.covering import Check, Cover
from doctor.inventory.port_map import PortMap
from doctor.inventory.ports import Port, Uplinks

_PARALLEL_FAULTS = 4
_UUID = re.compile(r'[0-9a-f-]{32,36}')


class Question(NamedTuple):
    fault: Fault
    covers: Collection[Cover]  # those that have not ended


class Checker:
    def __init__(
        self,
        runtime: Runtime,
        neutron: NeutronTopology,
        ports: PortMap,
        on_answer: Callable[[], None],
    ) -> None:
        conf = runtime.conf
        self._db = runtime.db
        self._neutron = neutron
        self._ports = ports
        self._on_answer = on_answer
        self._lifetime = timedelta(seconds=conf.links.check_interval)
        self._retry_delay = timedelta(seconds=conf.inspector.poll_interval)
        self._questions: Mapping[str, Question] = {}
        self._checks: dict[str, Check] = {}
        self._retry_at = clock.now()
        self._loop = Loop('checking ports', self._look, interval=3600)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._questions = {}
        self._loop.stop()

    def latest(self, fault: Fault) -> Check | None:
        return self._checks.get(fault.id)

    def keep_checked(self, questions: Mapping[str, Question]) -> None:
        """These faults, by id, and no others."""
        self._questions = questions
        if questions or self._checks:
            self._loop.wake()

    def _look(self) -> None:
        questions = self._questions
        for id in self._checks.keys() - questions.keys():
            del self._checks[id]
        due = list(filter(self._is_due, questions.values()))
        if due and clock.now() >= self._retry_at:
            with liveness.Pool(_PARALLEL_FAULTS, 'check') as pool:
                list(pool.map(self._check, due))

    def _is_due(self, question: Question) -> bool:
        check = self.latest(question.fault)
        return (
            check is None
            or check.at + self._lifetime <= clock.now()
            or not check.port_ids.issuperset(question.fault.subject.ports)
            or not all(map(check.vouches_for, question.covers))
        )

    def _check(self, question: Question) -> None:
        fault, start = question.fault, clock.now()
        if fault.id not in self._questions:
            return
        try:
            self._checks[fault.id] = Check(start, self._read(question))
        except CloudError as error:
            self._retry_at = clock.now() + self._retry_delay
            problem = f'the ports cannot be checked: {error}'
            self._db.write(
                functools.partial(
                    store.note_trouble, fault_id=fault.id, problem=problem
                )
            )
        else:
            self._on_answer()

    def _read(self, question: Question) -> frozenset[str]:
        fault, ports = question.fault, self._ports
        wanted = {*fault.subject.ports, *(c.port_id for c in question.covers)}
        found: dict[str, Port] = {}
        if not fault.subject.ports:
            wanted.update(p.port.id for p in ports.on_host(fault.host))
            found = {p.id: p for p in self._neutron.list_ports(fault.host)}
        # A subport is wherever its parent is.
        wanted.update(p.carrier.id for p in ports.with_subports(wanted))
        found |= self._by_id(wanted - found.keys())
        subports = {id for port in found.values() for id in port.subport_ids}
        found |= self._by_id(subports - found.keys() - wanted)
        wanted |= subports
        if not (fault.subject.ports or fault.rule.is_outage):
            self._read_topology(fault.host, found.values())
        ports.correct(found.values(), fresh=True)
        for id in wanted - found.keys():
            ports.delete(id)
        return frozenset(wanted | found.keys())

    def _by_id(self, ids: Collection[str]) -> dict[str, Port]:
        # A monitor can send any text, and it would become part of a URL.
        return self._neutron.ports_by_id(
            id
            for id in ids
            if _UUID.fullmatch(id) and not self._ports.was_deleted(id)
        )

    def _read_topology(self, host: str, ports: Collection[Port]) -> None:
        networks = self._neutron.networks(port.network_id for port in ports)
        self._ports.networks.update({n.id: n for n in networks})
        uplinks = self._neutron.uplinks(host)
        self._ports.uplinks[host] = uplinks.get(host) or Uplinks()
