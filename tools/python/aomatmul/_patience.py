"""Waiting in the library a little at a time, so that signals and `close` are noticed."""

import math
import time
from collections.abc import Iterator

from .errors import InvalidError

SLICE = 0.05


def slices(timeout: float | None) -> Iterator[int]:
    """Nanoseconds for each attempt, of which there is at least one. None never ends."""
    if timeout is not None and not timeout >= 0:
        raise InvalidError(f"timeout must be None, or 0 or more seconds, not {timeout}")
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while True:
        left = max(deadline - time.monotonic(), 0)
        yield int(min(left, SLICE) * 1e9)
        if left == 0:
            return
