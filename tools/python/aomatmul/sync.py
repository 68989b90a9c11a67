"""The constants of a loop's stream `<name>_sync`; see docs/handshake.md."""

from enum import IntEnum


class Semptr(IntEnum):
    """Its semaphores."""

    START = 1
    TAKEN = 2
    MULTIPLIED = 3
    GATE = 4
    ENDED = 5


class Outcome(IntEnum):
    """What became of a frame."""

    PUBLISHED = 0
    TORN = 1
    INPUT_NOT_FINITE = 2
    RESULT_NOT_FINITE = 3
    GATE_TIMEOUT = 4
    NO_STREAM = 5
    DEVICE_FAILED = 6
    STOPPED = 7
    OPEN = 8
    NO_FLUX = 9
    TRIPPED = 10
    LATE = 11
