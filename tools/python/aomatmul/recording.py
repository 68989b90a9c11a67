"""Telemetry, from the pipe that docs/protocol.md describes."""

import json
import os
import select
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .programs import Report


@dataclass(frozen=True)
class Recording:
    """`frames` has a record for each frame: `events`, `frame`, `generation`, `outcome`, `lost`,
    `sensor`, `modes`, `state` and `command`. `ended` says why, if there are fewer than asked for.
    Adding `clock_offset_ns` to an event's time gives nanoseconds since 1970."""

    frames: Array
    clock_offset_ns: int
    ended: str | None


def _parse(received: bytearray, ended: str | None) -> Recording:
    start = received.index(b"\n") + 1
    header = json.loads(received[:start])
    record = np.dtype(
        [
            ("events", np.int64, (5,)),
            *((name, np.int64) for name in ("frame", "generation", "outcome", "lost")),
            ("sensor", header["type"], tuple(header["shape"])),
            ("modes", np.float32, (header["modes"],)),
            ("state", np.float32, (header["modes"],)),
            ("command", np.float32, tuple(header["output_shape"])),
        ]
    )
    # The last record may have been cut short.
    count = (len(received) - start) // record.itemsize
    return Recording(
        np.frombuffer(received, record, count, start), header["clock_offset_ns"], ended
    )


def _salvage(received: bytearray, failure: BaseException) -> None:
    if b"\n" in received:
        recording = _parse(received, str(failure) or type(failure).__name__)
        vars(failure)["recording"] = recording
        failure.add_note(f"This exception's `recording` has {len(recording.frames)} frames.")


def collect(record_into: Callable[[int], Report]) -> Recording:
    """`record_into` sends the request with the descriptor that it is given."""
    reading, writing = os.pipe()
    received, over = bytearray(), threading.Event()

    # The end of the pipe is no sign to go by: a child forked meanwhile holds it open.
    def drain() -> None:
        watch = select.poll()
        watch.register(reading, select.POLLIN)
        try:
            while True:
                last = over.is_set()
                if watch.poll(0 if last else 20):
                    received.extend(os.read(reading, 1 << 20))
                elif last:
                    return
        finally:
            # Here, so that running out of memory ends the daemon's writing too.
            os.close(reading)

    pool = ThreadPoolExecutor(1)
    draining = pool.submit(drain)
    try:
        try:
            result = record_into(writing)
        finally:
            over.set()
            pool.shutdown()
            os.close(writing)
        draining.result()
    except BaseException as failure:
        _salvage(received, failure)
        raise
    return _parse(received, result.get("ended"))
