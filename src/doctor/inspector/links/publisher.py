"""Sending the news of a fault's ports, and recording that it was sent."""

import collections
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.inspector.faults.fault import Fault, Note
from doctor.inspector.links import queries, store
from doctor.inspector.links.covering import Cover
from doctor.inspector.links.cuts import Level
from doctor.inspector.links.mark_plan import State
from doctor.inventory.port_map import PortMap
from doctor.messages import NamedPort, PortNews, PortOutcome, PortStage


class Publisher:
    """For one transaction. Its `notes` are for the fault's timeline."""

    def __init__(
        self,
        send: Callable[[Transaction, PortNews], None],
        tx: Transaction,
        fault: Fault,
        covers: Mapping[str, Cover],
    ) -> None:
        self.notes: list[Note] = []
        self.covers = dict(covers)
        self._send = send
        self._tx = tx
        self._fault = fault

    def begun(self, covers: Sequence[Cover], how: str) -> None:
        if down := [c.port for c in covers if c.level is Level.DOWN]:
            self._tell('opened', down, down)
            self._note('told', f'the owners of {len(down)} port(s), {how}')
        if doubted := [c.port for c in covers if c.level is Level.SUSPECTED]:
            others = self._others([port.id for port in doubted])
            news = [p for p in doubted if Level.DOWN not in others[p.id]]
            self._tell('suspected', news, doubted)
            detail = f'the owners of {len(doubted)} port(s), of a suspicion'
            self._note('told', detail)
        self._save(covers)

    def checked(self, covers: Sequence[Cover]) -> None:
        if covers:
            self._note('checked', f'Neutron bears out {len(covers)} port(s)')
            self._save(covers)

    def ended(self, covers: Sequence[Cover], ports: PortMap) -> None:
        covers = self._with_outcomes(covers, ports)
        self._save(covers)
        by_project = collections.defaultdict(list)
        for cover in self.covers.values():
            by_project[cover.port.project_id].append(cover)
        # A project hears when it is over for the last of its ports.
        done = [
            by_project[id]
            for id in sorted({cover.port.project_id for cover in covers})
            if all(cover.ended_at for cover in by_project[id])
        ]
        stages: dict[PortStage, bool] = {'retracted': False, 'cleared': True}
        for stage, real in stages.items():
            self._tell(
                stage,
                [
                    cover.port
                    for cover in covers
                    if _was_real(cover) is real
                    and cover.port.outcome != 'still_down'
                ],
                [
                    cover.port
                    for own in done
                    if any(map(_was_real, own)) is real
                    for cover in own
                ],
            )
        outcomes = collections.Counter(c.port.outcome for c in covers)
        for outcome, count in outcomes.items():
            self._note('released', f'it is over for {count}: {outcome}')

    def _with_outcomes(
        self, covers: Sequence[Cover], ports: PortMap
    ) -> list[Cover]:
        ids, connection = [c.port_id for c in covers], self._tx.connection
        last_told = queries.last_told(connection, ids)
        others, marks = self._others(ids), queries.marks(connection, ids)

        def outcome(cover: Cover) -> PortOutcome | None:
            id, port = cover.port_id, ports.get(cover.port_id)
            if others[id] & {cover.level, Level.DOWN}:
                return 'still_down'
            is_down = port is not None and port.data_plane_status == 'DOWN'
            if is_down and (id not in marks or marks[id].state is State.LEFT):
                return 'left_down'
            return cover.cause

        return [
            replace(
                cover,
                port=cover.port.model_copy(
                    update={
                        'outcome': outcome(cover),
                        'told_at': last_told[cover.port_id],
                    }
                ),
            )
            for cover in covers
        ]

    def _others(self, port_ids: Sequence[str]) -> dict[str, set[Level]]:
        """How other faults have these ports."""
        found = queries.open_covers(self._tx.connection, port_ids)
        return {
            id: {c.level for c in found[id] if c.fault_id != self._fault.id}
            for id in port_ids
        }

    def _tell(
        self, stage: PortStage, ports: list[NamedPort], listed: list[NamedPort]
    ) -> None:
        fault = self._fault
        if fault.rule.is_outage:
            listed = []  # its projects have the list of their servers
        if ports or listed:
            news = PortNews(
                fault_id=fault.told_as,
                fault_type=fault.type,
                opened_at=fault.opened_at,
                at=clock.now(),
                stage=stage,
                ports=ports,
                listed=listed,
            )
            self._send(self._tx, news)

    def _save(self, covers: Sequence[Cover]) -> None:
        store.save_covers(self._tx, covers, self.covers)
        self.covers |= {cover.port_id: cover for cover in covers}

    def _note(self, step: str, detail: str) -> None:
        self.notes.append(Note(clock.now(), f'ports_{step}', detail))


def _was_real(cover: Cover) -> bool:
    """Not if it was only suspected, or Neutron showed the map to be wrong."""
    was_wrong = cover.cause != 'recovered' and not cover.checked
    return cover.level is Level.DOWN and not was_wrong
