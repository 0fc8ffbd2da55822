"""How a call to an outside system can fail."""

from doctor.core.loop import OutageError


class CloudError(OutageError):
    """A call to OpenStack did not succeed."""


class RefusedError(CloudError):
    """The service said no (4xx), so nothing was changed."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NoAnswerError(CloudError):
    """No clear answer came. A write may or may not have happened."""
