"""How a call to OneView can fail. No message holds a password or a session."""


class OneViewError(Exception):
    """The message says all there is to say."""


class RefusedError(OneViewError):
    """OneView said no (4xx), so nothing was changed."""


class NotFoundError(RefusedError):
    """It has no such resource."""


class NoAnswerError(OneViewError):
    """No clear answer came. A write may or may not have happened."""


class TaskError(OneViewError):
    """A task has ended in failure."""


class TakenError(OneViewError):
    """The server is neither free nor Ironic's."""


class SettingError(OneViewError):
    """An option, or what a node says of its server, cannot be used."""
