"""The step that each state of a host calls for."""

from collections.abc import Callable
from datetime import timedelta

from keystoneauth1.session import Session
from oslo_config import cfg

from doctor.core import clock
from doctor.drivers.errors import CloudError
from doctor.drivers.keystone import Keystone
from doctor.drivers.nova import Nova
from doctor.drivers.nova.moves import Moves
from doctor.drivers.nova.rooms import Rooms
from doctor.maintenance.reconciling.command import Command
from doctor.maintenance.reconciling.disabling import Disabler
from doctor.maintenance.reconciling.emptying import Emptying
from doctor.maintenance.reconciling.survey import Survey
from doctor.maintenance.reconciling.turn import Turn
from doctor.maintenance.reconciling.uptime import Uptime
from doctor.maintenance.rules import agreement, course
from doctor.maintenance.rules.move import Patience
from doctor.maintenance.rules.window import ENDED, Signal, State, Work


class Steps:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        login: Session,
        command: Command,
        uptime: Uptime,
    ) -> None:
        options = conf.maintenance
        nova, moves = Nova(login, conf), Moves(login, conf)
        limit = timedelta(seconds=options.move_timeout)
        self._nova = nova
        self._command = command
        self._uptime = uptime
        self._limit = limit
        self._grace = timedelta(seconds=options.monitor_grace)
        self._disabler = Disabler(nova, options.settle_time)
        self._survey = Survey(
            nova, moves, Keystone(login, conf), options.mandatory_role, limit
        )
        self._emptying = Emptying(
            nova,
            moves,
            Rooms(login, conf),
            Patience(nova.call_lifetime, limit),
            options.max_parallel_moves,
        )
        self._table: dict[State, Callable[[Turn], None]] = {
            State.DISABLING: self._disabler.disable,
            State.SURVEYING: self._survey.ask,
            State.ASKING: self._weigh,
            State.MOVING: self._move,
            State.SUSPENDING: self._begin_the_work,
            State.IN_MAINTENANCE: self._watch_the_work,
            State.RETURNING: self._await_return,
            State.STOPPING: self._stop,
            State.ENABLING: self._enable,
        }

    def take(self, turn: Turn) -> None:
        """Go on until the host has to wait, or comes to a state again."""
        seen = set(ENDED)
        try:
            while turn.window.state not in seen:
                seen.add(state := turn.window.state)
                turn.decide(
                    course.interrupted(
                        turn.window, turn.session, turn.faults, clock.now()
                    )
                )
                if turn.window.state is state:
                    self._table[state](turn)
        except CloudError as error:
            turn.note_problem(str(error))
        else:
            if turn.window.state not in ENDED:
                turn.note_problem(None)

    def _weigh(self, turn: Turn) -> None:
        window, now = turn.window, clock.now()
        # At every look: it may be back a moment before the deadline.
        untold = turn.notifier_is_behind()
        up_since = self._uptime.since(now)
        turn.decide(
            agreement.weighed(window, turn.session, untold, up_since, now)
        )

    def _move(self, turn: Turn) -> None:
        if self._emptying.advance(turn) and self._survey.is_ready(turn):
            turn.decide(course.suspending(turn.window, clock.now()))

    def _begin_the_work(self, turn: Turn) -> None:
        window, now = turn.window, clock.now()
        if window.stale:
            turn.decide(window.starting_over('the session is paused', now))
        elif not window.suspended:
            what = 'the inspector to suspend fault handling'
            turn.decide(window.waiting_for(what, self._limit, now))
        elif self._survey.is_ready(turn):
            by_command = (
                self._command.is_configured and not turn.session.terms.manual
            )
            work = Work.COMMAND if by_command else Work.MANUAL
            turn.decide(course.in_maintenance(window, work, clock.now()))
            if by_command:
                self._command.start(turn.session, turn.window)

    def _watch_the_work(self, turn: Turn) -> None:
        window = turn.window
        result = self._command.result(window)
        if window.work is Work.COMMAND and result:
            turn.record(course.after_the_command(window, result, clock.now()))

    def _await_return(self, turn: Turn) -> None:
        service = self._nova.get_service(turn.window.host)
        turn.record(
            course.returning(
                turn.window, service, turn.faults, self._grace, clock.now()
            )
        )

    def _stop(self, turn: Turn) -> None:
        self._emptying.follow(turn)
        window, now = turn.window, clock.now()
        if window.in_flight and not turn.session.forced:
            turn.record(window.waiting('waits for the moves under way', now))
        else:
            turn.record(window.after(Signal.NEXT, 'no work is done', now))

    def _enable(self, turn: Turn) -> None:
        self._command.forget(turn.window)
        self._disabler.enable(turn)
