"""Finding a driver, and holding it to what `Bmc` promises."""

import functools
import importlib.metadata
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from doctor.core import liveness
from doctor.drivers.bmc.base import Bmc, BmcError, Power, Reading, no_answer
from doctor.drivers.bmc.serials import identify
from doctor.drivers.bmc.settings import SettingError, Settings

GROUP = 'doctor.bmc'

# A driver that hangs keeps its thread, so it gets only so many.
_MAX_CALLS = 16

T = TypeVar('T')


def load(settings: Settings) -> Bmc:
    """Raises `SettingError`."""
    installed = _installed(*sys.path)
    if settings.driver not in installed:
        names = ', '.join(sorted(installed))
        raise SettingError('driver', f'must be one of {names}')
    try:
        driver = installed[settings.driver].load()(settings)
        if not isinstance(driver, Bmc):
            raise TypeError(f'it is not a {Bmc.__name__}')
        return _Guard(driver, settings)
    except SettingError as error:
        option, problem = error.option, str(error)
    except Exception as error:
        option, problem = 'driver', f'cannot be loaded: {_describe(error)}'
    raise SettingError(option, settings.censored(problem))


@functools.cache  # the search is slow, and BMCs are many
def _installed(*path: str) -> dict[str, importlib.metadata.EntryPoint]:
    entries = importlib.metadata.entry_points(group=GROUP)
    return {entry.name.lower(): entry for entry in entries}


class _Guard(Bmc):
    """Ends each call on time, with a result or a harmless `BmcError`."""

    def __init__(self, driver: Bmc, settings: Settings) -> None:
        super().__init__(settings)
        self._driver = driver
        self._room = threading.Semaphore(_MAX_CALLS)

    def read(self) -> Reading:
        return self._call(self._read)

    def power_off(self) -> None:
        self._call(self._driver.power_off)

    def power_on(self) -> None:
        self._call(self._driver.power_on)

    def _read(self) -> Reading:
        power, serial = self._driver.read()
        known = power in (Power.ON, Power.OFF)
        return Reading(
            Power(power) if known else Power.UNKNOWN, identify(serial)
        )

    def _call(self, work: Callable[[], T]) -> T:
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                # A new one, with no cause or traceback to hold the password.
                message = self.settings.censored(_describe(error))
                outcome.set_exception(BmcError(message))
            finally:
                self._room.release()

        if not self._room.acquire(blocking=False):
            raise BmcError('earlier calls to the BMC have not ended')
        threading.Thread(target=run, name='bmc', daemon=True).start()
        try:
            with liveness.waiting():
                return outcome.result(self.call_lifetime.total_seconds())
        except TimeoutError:
            raise no_answer(self.settings) from None


def _describe(error: BaseException) -> str:
    if isinstance(error, BmcError):
        return str(error)
    return f'{type(error).__name__}: {error}'
