"""milk's shared-memory streams as NumPy arrays."""

import errno
import threading
import traceback
from collections.abc import Sequence
from ctypes import c_int, c_uint64
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _abi, _keywords, arrays
from ._folder import stream_folder
from ._handle import Resource, Slot
from ._library import PathName, call, integer, library, text
from ._patience import slices
from .arrays import Array
from .errors import Error, Timeout


class Frame(NamedTuple):
    """A copy of one whole frame, and its cnt0."""

    pixels: Array
    cnt0: int


@dataclass
class _Handles:
    """A handle takes one reader and one writer at a time."""

    main: Resource
    reading: threading.Lock = field(default_factory=threading.Lock)
    writing: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class _Waiter:
    """Waiting has a handle of its own, so that it keeps no reader out. Its semaphore is claimed for
    as long as anything refers to this."""

    handle: Resource | None = None
    semaphore: int = -1
    waiting: threading.Lock = field(default_factory=threading.Lock)


def _handle(constructor: str, directory: PathName, name: str, *spec: Any) -> Resource:
    # Otherwise whoever truncates the file kills the interpreter.
    library().aom_stream_guard()
    return Resource(constructor, text(directory), text(name), *spec, destructor="aom_stream_close")


class Stream:
    """Opens a stream in `directory`: by default $MILK_SHM_DIR, /milk/shm or /tmp.

    `shape` is a frame's, in NumPy's order. Threads may share a stream; a forked child opens its
    own. Once the stream has been removed or replaced, using it is an error.
    """

    def __init__(self, name: str, directory: PathName | None = None) -> None:
        self.name, self.directory = name, stream_folder(directory)
        self._adopt(_handle("aom_stream_open", self.directory, name))

    @classmethod
    def create(
        cls,
        name: str,
        shape: int | Sequence[int],
        dtype: DTypeLike = np.float32,
        directory: PathName | None = None,
        *,
        ring: int = 0,
        keywords: int = 0,
        semaphores: int = 10,
        permanent: bool = False,
        replace: bool = False,
    ) -> Self:
        """Makes a stream of zeros, which stays until it is removed.

        `ring` is a number of slices, each of `shape`, and `keywords` one of slots. milk does not
        purge a stream that is `permanent`.
        """
        about = f'stream "{name}"'
        lengths = list(shape) if isinstance(shape, Sequence) else [shape]
        spec = _abi.aom_stream_spec(
            type=arrays.type_code(dtype, about),
            shape=arrays.to_shape([ring, *lengths] if ring else lengths, about),
            ring=bool(ring),
            keywords=integer("keywords", keywords),
            semaphores=integer("semaphores", semaphores, 1),
            owner=bool(permanent),
            replace=replace,
        )
        self = cls.__new__(cls)
        self.name, self.directory = name, stream_folder(directory)
        self._adopt(_handle("aom_stream_create", self.directory, name, spec))
        return self

    def _adopt(self, handle: Resource) -> None:
        self._label = f'stream "{self.name}"'
        self._info = _abi.aom_stream_info.from_buffer_copy(
            library().aom_stream_describe(handle).contents
        )
        self._slot = Slot(self._label, _Handles(handle))
        self._waiter = Slot(self._label, _Waiter())
        self._seen = self.count

    def close(self) -> None:
        """Gives back the semaphore, and ends other threads' waits. The stream and views stay."""
        self._slot.close()
        self._waiter.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<aomatmul.Stream {self.name!r} {self.dtype} {self.shape} in {self.directory}>"

    # These two size the buffers that the library fills, so they cannot be assigned to.
    @property
    def shape(self) -> arrays.Shape:
        return arrays.from_shape(self._info.frame_shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return arrays.dtype_of(self._info.type)

    @property
    def ring(self) -> int:
        """The number of slices, or 0."""
        return int(self._info.ring_depth)

    @property
    def count(self) -> int:
        """cnt0: how many frames have been published."""
        return int(library().aom_stream_count(self._current().main))

    def _current(self) -> _Handles:
        call("aom_stream_verify", self._slot.get().main)
        return self._slot.get()

    def _another_handle(self) -> Resource:
        handle = _handle("aom_stream_open", self.directory, self.name)
        # Afterwards, which proves that the name still led to the same file.
        self._current()
        return handle

    def _try_read(self, patience: int) -> Frame:
        handles = self._current()
        pixels, count = np.empty(self.shape, self.dtype), c_uint64()
        with handles.reading:
            call("aom_stream_read", handles.main, pixels.ctypes.data, count, patience)
            self._seen = count.value
        return Frame(pixels, count.value)

    def read_frame(self, timeout: float | None = 2.0) -> Frame:
        """The newest frame. `timeout` is for a write that is under way to end."""
        for patience in slices(timeout):
            try:
                return self._try_read(patience)
            except Timeout as failure:
                message = str(failure)
        raise Timeout(message)

    def read(self, timeout: float | None = 2.0) -> Array:
        """A copy of the newest frame's pixels."""
        return self.read_frame(timeout).pixels

    def write(self, pixels: ArrayLike, *, allow_nonfinite: bool = False) -> int:
        """Publishes one frame, and returns its cnt0. After an error the stream is untouched."""
        frame = arrays.plain(pixels, self._label)
        arrays.require_shape(frame, self.shape, self._label)
        # A private copy, since `pixels` may be a view that changes after it has been checked.
        frame = arrays.converted(frame.copy(), self.dtype, self._label)
        if not allow_nonfinite:
            arrays.require_finite(frame, self._label)
        handles = self._current()
        with handles.writing:
            call("aom_stream_write", handles.main, frame.ctypes.data, None)
            return int(library().aom_stream_count(handles.main))

    def _claim(self, waiter: _Waiter) -> None:
        handle, index = self._another_handle(), c_int(-1)
        try:
            call("aom_stream_claim", handle, -1, index)
        except Error as failure:
            # Without a semaphore the library polls.
            if failure.code not in (errno.EBUSY, errno.ENOTSUP):
                raise
        waiter.handle, waiter.semaphore = handle, index.value

    def _has_moved(self, after: int, patience: int) -> bool:
        waiter = self._waiter.get()
        if self.count == after and waiter.waiting.acquire(timeout=patience / 1e9):
            try:
                if not waiter.handle:
                    self._claim(waiter)
                library().aom_stream_wait(
                    waiter.handle, waiter.semaphore, after, 0, patience, _abi.aom_frame()
                )
            finally:
                waiter.waiting.release()
        return self.count != after

    def wait(self, timeout: float | None = None, *, after: int | None = None) -> Frame:
        """The newest frame, once its cnt0 is not `after`.

        By default that is the last one read through this object, or the one found on opening, so
        a frame that comes between two calls is not lost.
        """
        count = self._seen if after is None else integer("after", after, 0, 2**64 - 1)
        message = f"{self._label} has had no frame after number {count} in {timeout} seconds"
        for patience in slices(timeout):
            try:
                if self._has_moved(count, patience):
                    return self._try_read(patience)
            except Timeout as failure:
                message = str(failure)
            except BaseException as failure:
                # A prompt keeps the last traceback, which must not keep the semaphore.
                traceback.clear_frames(failure.__traceback__)
                raise
        raise Timeout(message)

    def view(self) -> Array:
        """The live pixels, read-only and without a copy, so a writer may be half-way through them.

        Of a ring, it is the slice that is newest now. It stays valid after `close`.
        """
        handle, frame = self._another_handle(), _abi.aom_frame()
        while not library().aom_stream_peek(handle, frame):
            # Reading waits for a whole frame, or explains why there is none.
            spare = np.empty(self.shape, self.dtype)
            call("aom_stream_read", handle, spare.ctypes.data, None, 10**9)
        return arrays.view_of(frame.pixels, self.shape, self.dtype, owner=handle)

    def _semaphore(self, index: int) -> int:
        return integer(f"{self._label}: a semaphore's number", index, 0, self._info.semaphores - 1)

    def post(self, semaphore: int) -> None:
        """Posts one semaphore, as for a loop's handshake."""
        library().aom_stream_sem_post(self._current().main, self._semaphore(semaphore))

    def take(self, semaphore: int, timeout: float | None = None) -> None:
        """Waits for one post."""
        index = self._semaphore(semaphore)
        for patience in slices(timeout):
            if library().aom_stream_sem_wait(self._current().main, index, 0, patience) == 0:
                return
        raise Timeout(f"semaphore {index} of {self._label} has had no post in {timeout} seconds")

    def drain(self, semaphore: int) -> int:
        """Takes every post, and returns how many there were."""
        return int(library().aom_stream_sem_drain(self._current().main, self._semaphore(semaphore)))

    def keywords(self) -> dict[str, _keywords.Value]:
        handles, keyword = self._current(), _abi.aom_keyword()
        found: dict[str, _keywords.Value] = {}
        with handles.writing:
            for slot in range(self._info.keywords):
                library().aom_stream_keyword(handles.main, slot, keyword)
                found |= _keywords.decode(keyword)
        return found

    def set_keyword(self, name: str, value: _keywords.Value, comment: str = "") -> None:
        handles = self._current()
        with handles.writing:
            call("aom_stream_set_keyword", handles.main, _keywords.encode(name, value, comment))


def remove_stream(name: str, directory: PathName | None = None) -> None:
    """Removes a stream, even one that is damaged or in use. Of a link, removes only the link."""
    library().aom_stream_guard()
    call("aom_stream_remove", text(stream_folder(directory)), text(name))
