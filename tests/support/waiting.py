"""Waiting for a condition, which is the only way that tests wait."""

import time


def wait_until(check, what='', timeout=30, pause=0.02):
    """Call `check` until it returns something true, and return that."""
    start = time.monotonic()
    while not (result := check()):
        waited = time.monotonic() - start
        if waited > timeout:
            raise AssertionError(f'waited {timeout} s for {what or check}')
        # Asking often would slow what is waited for, on a busy machine most.
        time.sleep(max(pause, min(waited / 5, 25 * pause)))
    return result
