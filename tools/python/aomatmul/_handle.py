"""The lifetime of the library's objects.

Whoever uses one holds a reference to its Resource, and it is freed when the last has gone. So
closing needs no lock, and cannot pull an object from under another thread, a view or a call that
a signal's handler has interrupted.
"""

import os
import weakref
from collections.abc import Callable
from ctypes import c_void_p
from typing import Any, Generic, NoReturn, TypeVar

from ._library import call, library
from .errors import ClosedError

T = TypeVar("T")


def _free(pid: int, destructor: str, arguments: tuple[Any, ...], _needs: object) -> None:
    # A forked child has the object's memory, but not the threads that a destructor would join.
    if os.getpid() == pid:
        getattr(library(), destructor)(*arguments)


class Resource:
    """What `constructor` makes. It may be passed to the library as the pointer.

    `owner` is the destructor's first argument, if it takes two. It and `needs` outlive this.
    """

    def __init__(
        self,
        constructor: str,
        *arguments: Any,
        destructor: str,
        owner: "Resource | None" = None,
        needs: "Resource | None" = None,
    ) -> None:
        self._as_parameter_ = pointer = c_void_p()
        call(constructor, *arguments, pointer)
        freed = (owner, pointer) if owner else (pointer,)
        finalizer = weakref.finalize(self, _free, os.getpid(), destructor, freed, needs)
        # At exit, daemon threads may still be using it.
        finalizer.atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("an object of libaomatmul cannot be copied or pickled; make another")


class Slot(Generic[T]):
    """Holds a value until it is closed, for one process."""

    def __init__(self, label: str, value: T) -> None:
        self._label, self._pid = label, os.getpid()
        self._value: T | None = value

    def get(self) -> T:
        """Call this before taking any lock, which a fork may have copied while it was held."""
        value = self._value
        if value is None:
            raise ClosedError(f"{self._label} is closed")
        if os.getpid() != self._pid:
            raise ClosedError(
                f"{self._label} belongs to process {self._pid}, from which this one was forked; "
                "make another here"
            )
        return value

    def close(self) -> None:
        self._value = None


def per_process(make: Callable[[], T]) -> Callable[[], T]:
    """One value for all threads, made on first use, and made again after a fork."""
    made: dict[int, T] = {}

    def get() -> T:
        pid = os.getpid()
        return made[pid] if pid in made else made.setdefault(pid, make())

    return get
