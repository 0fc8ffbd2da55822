"""Reading the cloud, and putting it to the rules that a real fault meets."""

from collections.abc import Collection

from keystoneauth1.session import Session

from doctor.core import clock, liveness
from doctor.core.runtime import Runtime
from doctor.drivers.nova.moves import Guest, Moves
from doctor.drivers.nova.rooms import Rooms
from doctor.inspector.actions.gate import Gate
from doctor.inspector.evacuation.rules import Rules
from doctor.inspector.recovery import survey
from doctor.inspector.recovery.server_plan import may_be_running
from doctor.inspector.rehearsal import scene as scenes
from doctor.inspector.rehearsal import telling, views
from doctor.inspector.rehearsal.scene import Scene
from doctor.inventory import queries as inventory
from doctor.notifier import queries as notifier

_PARALLEL_LISTS = 8
# By the step that a dry run records.
_OUTCOMES: dict[str, views.Outcome] = {
    'would_evacuate': 'evacuated',
    'would_reset': 'reset',
    'would_leave': 'left_alone',
}
_NO_ROOM: tuple[views.Outcome, str] = (
    'no_room',
    'no other host has room for it, or its server group allows none',
)


class Rehearser:
    def __init__(self, runtime: Runtime, session: Session) -> None:
        self._db = runtime.db
        self._gate = Gate(runtime)
        self._rules = Rules.of(runtime.conf)
        self._moves = Moves(session, runtime.conf)
        self._rooms = Rooms(session, runtime.conf)

    def rehearse(
        self, scope: views.Kind, name: str, hosts: list[str]
    ) -> views.Rehearsal:
        domain = name if scope == 'domain' else None
        with self._db.read() as connection:
            scene = scenes.of(
                connection, self._gate, hosts, domain, clock.now()
            )
        guests = self._guests(scene)
        running = [
            server for server, _ in guests.values() if may_be_running(server)
        ]
        with self._db.read() as connection:
            news = telling.news(scene, running)
            fired = notifier.would_fire(connection, news)
        alarm_ids = telling.alarms_by_server(fired)
        fenced = {each.host for each in scene.hosts if each.fenced}
        servers = [
            views.RehearsedServer(
                server_id=id,
                name=(server := guests[id].server).name,
                project_id=server.project_id,
                host=server.host or '',
                state=server.state,
                announced=may_be_running(server),
                alarm_ids=sorted(alarm_ids.get(id, ())),
                outcome=outcome,
                reason=reason,
                automatic=server.host in fenced,
            )
            for id, (outcome, reason) in self._fates(scene, guests).items()
        ]
        return views.Rehearsal(
            scope=scope,
            name=name,
            held=scene.held,
            hosts_down=scene.hosts_down,
            max_hosts_down=scene.limit,
            evacuation_enabled=self._rules.enabled,
            hosts=scene.hosts,
            projects=telling.projects(servers),
            alarms=telling.alarms(fired),
            servers=servers,
            unalarmed_server_ids=[
                s.server_id for s in servers if s.is_unalarmed
            ],
            misfit_server_ids=[
                s.server_id for s in servers if s.outcome == 'no_room'
            ],
        )

    def _guests(self, scene: Scene) -> dict[str, Guest]:
        """In the order of their ids, which decides among equals."""
        hosts = [outage.host for outage in scene.outages]
        with liveness.Pool(_PARALLEL_LISTS, 'rehearsal') as pool:
            lists = pool.map(self._moves.guests, hosts)
            found = {each.server.id: each for some in lists for each in some}
        return dict(sorted(found.items()))

    def _fates(
        self, scene: Scene, guests: dict[str, Guest]
    ) -> dict[str, tuple[views.Outcome, str]]:
        notes = survey.as_dry_run(guests.values(), self._rules, clock.now())
        fates = {
            note.server_id: (_OUTCOMES[note.step], note.detail)
            for note in notes
            if note.server_id
        }
        leaving = [guests[id] for id in fates if fates[id][0] == 'evacuated']
        return fates | dict.fromkeys(self._misfits(scene, leaving), _NO_ROOM)

    def _misfits(self, scene: Scene, leaving: Collection[Guest]) -> list[str]:
        if not leaving:
            return []
        ranks = {
            each.server.id: self._rules.rank(each, each.server.state)
            for each in leaving
        }
        groups = [g for g in self._moves.groups() if ranks.keys() & g.members]
        with self._db.read() as connection:
            where = {
                id: inventory.host_of(connection, id)
                for group in groups
                for id in group.members
            }
        servers = [each.server for each in leaving]
        misfits = self._rooms.misfits(
            servers, scene.down, groups, where, ranks
        )
        return [server.id for server in misfits]
