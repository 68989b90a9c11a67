"""A daemon of one's own, for an experiment."""

import contextlib
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

from . import _configuration, _keeper, arrays
from ._folder import stream_folder
from ._installation import find_program
from ._library import PathName
from ._patience import slices
from ._settings import Settings, flattened
from .control import Control
from .errors import ClosedError, Error, Timeout
from .stream import Stream

# With these it would take itself for the script's service, or for one of its ranks.
_NOT_INHERITED = ("NOTIFY_SOCKET", "WATCHDOG_", "JOURNAL_STREAM", "OMPI_", "PMIX_")


class _Link:
    """The script's side of the conversation with _keeper.py."""

    def __init__(self, parent: Path) -> None:
        self._script = os.getpid()
        self.folder: Path | None = None
        program = str(find_program("aomatmuld"))
        self._process = subprocess.Popen(
            [sys.executable, "-IS", _keeper.__file__, str(self._script), program, str(parent)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)},
            # Out of reach of Ctrl-C, and of whatever kills the script's group.
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._orders, self._news = self._process.stdin, self._process.stdout

    def send(self, order: str) -> None:
        self._orders.write(json.dumps(order).encode() + b"\n")

    def has_news(self, nanoseconds: int) -> bool:
        watch = select.poll()
        watch.register(self._news, select.POLLIN)
        return bool(watch.poll(nanoseconds / 1e6))

    def receive(self) -> Any:
        if line := self._news.readline():
            return json.loads(line)
        raise Error("the process that keeps the private daemon has failed; see standard error")

    def end(self) -> None:
        if os.getpid() != self._script:
            return
        with contextlib.suppress(BrokenPipeError):
            self.send("stop")
        if self._process.wait() != 0 and self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
        self._orders.close()
        self._news.close()


def _streams_of(loop: Settings) -> set[str]:
    """Those that the loop would wait for."""
    keys = {key: value for key, value in flattened(loop).items() if isinstance(value, str)}
    ports = ["input", "add", "progress"] + ([] if loop.get("create_output") else ["output"])
    followed = {it.removeprefix("stream:") for it in keys.values() if it.startswith("stream:")}
    return followed | {keys[port] for port in ports if port in keys}


class PrivateDaemon(Control):
    """Starts aomatmuld with its socket and streams in a new `directory` under `parent`.

    Each loop is a mapping of its keys, in which an array is a NumPy array or a pathlib.Path.
    `streams` are created first, each with the shape, type and values of its array. Loops that
    need no others are attached when this returns. The daemon and the folder go at `close`, or
    when the script ends or is killed.
    """

    def __init__(
        self,
        *loops: Settings,
        streams: Mapping[str, ArrayLike] | None = None,
        parent: PathName | None = None,
        timeout: float | None = 60.0,
    ) -> None:
        link = _Link(stream_folder(tempfile.gettempdir() if parent is None else parent))
        self._end = weakref.finalize(self, link.end)
        self._streams: weakref.WeakSet[Stream] = weakref.WeakSet()
        self._last_log = ""
        try:
            self.directory = link.folder = Path(link.receive())
            super().__init__(self.directory / "control.sock")
            for name, values in (streams or {}).items():
                self.create_stream(name, values).close()
            self.configuration = self.directory / "aomatmul.conf"
            _configuration.write(self.configuration, self.socket, loops)
            link.send(str(self.configuration))
            self.pid: int = link.receive()
            served = [it.get("name") for it in loops if _streams_of(it) <= set(streams or ())]
            self._await(link, served, timeout)
        except BaseException:
            self._end()
            raise

    def _await(self, link: _Link, served: list[Any], timeout: float | None) -> None:
        for patience in slices(timeout):
            if link.has_news(patience):
                raise Error(f"aomatmuld has ended with status {link.receive()}:\n{self.log()}")
            # The socket's file is there a moment before it listens, and a daemon may be ending.
            with contextlib.suppress(Error):
                states = {it["name"]: it["state"] for it in self.status()["loops"]}
                if all(states[name] != "waiting" for name in served):
                    return
        raise Timeout(f"aomatmuld is not ready after {timeout} seconds:\n{self.log()}")

    def log(self) -> str:
        """What the daemon has logged; after `close`, up to its stop."""
        with contextlib.suppress(FileNotFoundError):
            self._last_log = (self.directory / _keeper.LOG).read_text(errors="replace")
        return self._last_log

    @property
    def socket(self) -> Path:
        if not self._end.alive:
            raise ClosedError("the private daemon is closed")
        return super().socket

    def stream(self, name: str) -> Stream:
        """Opens one of its streams, which is closed with the daemon."""
        stream = Stream(name, self.socket.parent)
        self._streams.add(stream)
        return stream

    def create_stream(self, name: str, values: ArrayLike) -> Stream:
        """Adds a stream with the shape, type and values of an array."""
        array = arrays.plain(values, f'stream "{name}"')
        stream = Stream.create(name, array.shape, array.dtype, self.socket.parent)
        self._streams.add(stream)
        stream.write(array)
        return stream

    def close(self) -> None:
        """Stops the daemon and removes the folder. In a forked child, it leaves both alone."""
        self.log()
        for stream in list(self._streams):
            stream.close()
        self._end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
