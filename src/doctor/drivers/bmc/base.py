"""What every driver does."""

import abc
import enum
from datetime import timedelta
from typing import NamedTuple

from doctor.core.loop import OutageError
from doctor.drivers.bmc.settings import Settings

# A driver that gives up on time gets to say why.
_GRACE = 0.25


class Power(enum.StrEnum):
    ON = 'on'
    OFF = 'off'
    UNKNOWN = 'unknown'  # also while it is being switched


class Reading(NamedTuple):
    power: Power
    serial: str | None


class BmcError(OutageError):
    """The message may be stored and shown.

    A command that ends in this error may still have been carried out.
    """


def no_answer(settings: Settings) -> BmcError:
    return BmcError(
        f'no answer within {settings.timeout:g} s; check address, timeout '
        'and the network'
    )


class Bmc(abc.ABC):
    """One host's BMC. Safe to share between threads.

    Each call is one attempt, which sends nothing after `settings.timeout`.
    Making one sends nothing at all, and may raise `SettingError`.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def call_lifetime(self) -> timedelta:
        """The longest that a call can take."""
        return timedelta(seconds=self.settings.timeout + _GRACE)

    @abc.abstractmethod
    def read(self) -> Reading:
        """The power now, and the serial number of the machine that has it."""

    @abc.abstractmethod
    def power_off(self) -> None:
        """Ask for the power to be cut. Only `read` says that it was."""

    @abc.abstractmethod
    def power_on(self) -> None:
        """Ask for the machine to be started."""
