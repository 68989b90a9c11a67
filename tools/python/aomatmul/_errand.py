"""Long calls that Ctrl-C can end.

Python handles a signal only between two steps of its main thread, and ctypes swallows what a
callback raises. So the call runs on a thread of its own, and the caller waits in Python.
"""

import queue
import threading
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

# The seconds that a cancelled call has to end, as by putting the mirror back, before the caller
# goes on without it.
GRACE = 5.0
# A signal that the kernel hands to another thread does not wake the main one.
WAKING = 0.1


class Errand:
    def __init__(self, progress: Callable[..., object] | None) -> None:
        self._progress = progress
        self._reports: queue.SimpleQueue[tuple[Any, ...] | None] = queue.SimpleQueue()
        self._failures: list[BaseException] = []
        self.cancelled = False
        self.on_cancel: Callable[[], object] | None = None

    def report(self, *figures: Any) -> bool:
        """For the library's callback: passes progress on, and tells whether to continue."""
        self._reports.put(figures)
        return not self.cancelled

    def run(self, work: Callable[[], T]) -> T:
        """`work` must hold on to all that it uses, since it may outlast this call."""
        results: list[T] = []
        thread = threading.Thread(target=self._serve, args=(work, results), daemon=True)
        try:
            thread.start()
            self._relay()
        except BaseException:
            self.cancelled = True
            if cancel := self.on_cancel:
                cancel()
            if thread.is_alive():
                thread.join(GRACE)
            raise
        thread.join()
        if self._failures:
            # Taken out, since a cycle through its traceback would keep the caller's objects open.
            raise self._failures.pop()
        return results[0]

    def _serve(self, work: Callable[[], T], results: list[T]) -> None:
        try:
            results.append(work())
        except BaseException as failure:
            # Likewise for what the work itself had opened.
            traceback.clear_frames(failure.__traceback__)
            self._failures.append(failure)
        finally:
            self._reports.put(None)

    def _relay(self) -> None:
        while True:
            try:
                figures = self._reports.get(timeout=WAKING)
            except queue.Empty:
                continue
            if figures is None:
                return
            if self._progress:
                self._progress(*figures)
