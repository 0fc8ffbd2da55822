"""A node's states. They are Doctor's own: Ironic has no `delete wait`."""

import enum
from collections.abc import Mapping
from typing import Final


class State(enum.StrEnum):
    ENROLLED = 'enrolled'
    DEPLOYING = 'deploying'
    DEPLOY_WAIT = 'deploy wait'
    DEPLOY_FAILED = 'deploy failed'
    CLEANING = 'cleaning'
    CLEAN_WAIT = 'clean wait'
    CLEAN_FAILED = 'clean failed'
    DELETING = 'deleting'
    DELETE_WAIT = 'delete wait'
    DELETE_FAILED = 'delete failed'


class Operation(enum.StrEnum):
    """What Ironic is doing to the node."""

    DEPLOY = 'deploy'
    CLEAN = 'clean'
    DELETE = 'delete'


class Signal(enum.StrEnum):
    WAIT = 'wait'
    CONTINUE = 'continue'
    FAIL = 'fail'


WAITING: Final = (State.DEPLOY_WAIT, State.CLEAN_WAIT, State.DELETE_WAIT)

TRANSITIONS: Final[Mapping[tuple[State, Operation | Signal], State]] = {
    # Doctor hears of waits only, not of the steps between them. So any
    # operation may follow any other, but none leaves a wait.
    **{
        (state, operation): start
        for state in State
        if state not in WAITING
        for operation, start in (
            (Operation.DEPLOY, State.DEPLOYING),
            (Operation.CLEAN, State.CLEANING),
            (Operation.DELETE, State.DELETING),
        )
    },
    (State.DEPLOYING, Signal.WAIT): State.DEPLOY_WAIT,
    (State.DEPLOY_WAIT, Signal.CONTINUE): State.DEPLOYING,
    (State.DEPLOY_WAIT, Signal.FAIL): State.DEPLOY_FAILED,
    (State.CLEANING, Signal.WAIT): State.CLEAN_WAIT,
    (State.CLEAN_WAIT, Signal.CONTINUE): State.CLEANING,
    (State.CLEAN_WAIT, Signal.FAIL): State.CLEAN_FAILED,
    (State.DELETING, Signal.WAIT): State.DELETE_WAIT,
    (State.DELETE_WAIT, Signal.CONTINUE): State.DELETING,
    (State.DELETE_WAIT, Signal.FAIL): State.DELETE_FAILED,
}


def advance(state: State, *signals: Operation | Signal) -> State:
    """A signal that is late or repeated changes nothing."""
    for signal in signals:
        state = TRANSITIONS.get((state, signal), state)
    return state
