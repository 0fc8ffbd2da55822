"""Waiting for a condition, which is the only way that tests wait."""

import time


def wait_until(check, what='', timeout=30, pause=0.02):
    """Call `check` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f'waited {timeout} s for {what or check}')
        time.sleep(pause)
    return result
