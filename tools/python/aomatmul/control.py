"""The commands of aomatmul-ctl, with arrays instead of files."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _abi, recording
from ._installation import find_program
from ._library import PathName, choice
from ._request import Progress, request
from ._settings import Settings, flattened, is_scalar
from .arrays import Array, plain
from .errors import Error, InvalidError
from .programs import Report, run

Orientation = Literal["auto", "outputs-first", "inputs-first"]
ModesOrientation = Literal["auto", "modes-first", "actuators-first"]

# Modes are a matrix whose outputs are the actuators.
MODES_ORIENTATION = {
    "auto": _abi.ORIENTATION["auto"],
    "modes-first": _abi.ORIENTATION["inputs-first"],
    "actuators-first": _abi.ORIENTATION["outputs-first"],
}

_ORIENTATION_KEYS = {
    "matrix": "orientation",
    "projection": "projection_orientation",
    "polc.response": "polc.orientation",
}


def _refuse_square(key: str, matrix: Array) -> None:
    """The loop's setting describes its files, and would turn an array that lies the other way."""
    if matrix.size == len(matrix) ** 2 > 1:
        raise InvalidError(
            f'`{key}` is square, so give `{_ORIENTATION_KEYS[key]}` with it: "outputs-first", as '
            'from invert, or "inputs-first"'
        )


@dataclass(frozen=True)
class Response:
    """`matrix` has a sensor's frame for each actuator or mode. `amplitude` is the one really used;
    the clip has `limited` so many actuators to less, and `pinned` so many altogether."""

    matrix: Array
    method: str
    frames: int
    settle: int
    normalize: bool
    amplitude: float
    limited: int
    pinned: int


class Control:
    """Operates the daemon at `socket`: by default $AOMATMUL_SOCKET, or the service's.

    Each command has its own connection, so threads and forked children may share this object, and
    it outlasts a restart of the daemon. A command returns once its change is in effect, with the
    loop's status unless it says otherwise. An option that is None has the daemon's default.
    `timeout` is the seconds to wait for a usable frame, and `progress(done, total)` is called on
    the caller's thread. Ctrl-C, or an exception from `progress`, ends a measurement.
    """

    def __init__(self, socket: PathName | None = None) -> None:
        if socket is None:
            socket = os.environ.get("AOMATMUL_SOCKET") or _abi.DEFAULT_SOCKET
        self._socket = Path(socket).absolute()

    @property
    def socket(self) -> Path:
        return self._socket

    def _ask(self, command: str, progress: Progress | None = None, **fields: Any) -> Report:
        return request(self.socket, command, fields, progress=progress)[0]

    def status(self, loop: str | None = None) -> Report:
        """One loop's status; without a name, the daemon's, with all of them under "loops"."""
        report = self._ask("status", loop=loop)
        return report if loop is None else dict(report["loops"][0])

    def prometheus(self, loop: str | None = None) -> str:
        """The status in Prometheus's text format."""
        return run(*self._ctl("status", "--prometheus", loop=loop))

    def top(self, loop: str | None = None) -> None:
        """Shows the status live on the terminal, until `q` is pressed."""
        program, *arguments = self._ctl("top", loop=loop)
        command = [str(find_program(program)), *arguments]
        ended = subprocess.run(command, stderr=subprocess.PIPE, errors="replace")
        if ended.returncode != 0:
            raise Error(ended.stderr.strip())

    def _ctl(self, *words: str, loop: str | None) -> list[str]:
        return ["aomatmul-ctl", "-s", str(self.socket), *words, *(["--", loop] if loop else [])]

    def open_loop(self, loop: str) -> Report:
        """Holds the mirror, and goes on measuring."""
        return self._ask("open-loop", loop=loop)

    def close_loop(self, loop: str, frames: int | None = None) -> Report:
        """Drives the mirror, for so many frames if they are given."""
        return self._ask("close-loop", loop=loop, frames=frames)

    def zero(self, loop: str) -> Report:
        """Opens the loop, and ramps the mirror to the offset."""
        return self._ask("zero", loop=loop)

    def set(self, loop: str, settings: Settings, *, orientation: Orientation = "auto") -> Report:
        """Replaces numbers, words and arrays, as one change. None gives a key its default.

        `orientation` is that of "matrix". By default it is the loop's, but a square matrix needs it
        each time. Setting "filter.gain" on a loop without a filter adds one, and with it the
        feedback's minus sign.
        """
        way = choice("orientation", orientation, _abi.ORIENTATION)
        values, parcels = {}, {}
        for key, value in flattened(settings).items():
            if isinstance(value, os.PathLike):
                raise InvalidError(f"`{key}` takes no path; read it with aomatmul.load_array")
            if is_scalar(value):
                values[key] = value
            else:
                code = way if key == "matrix" else _abi.ORIENTATION["auto"]
                parcels[key] = (plain(value, key), code)
        if orientation != "auto" and "matrix" not in parcels:
            raise InvalidError(
                "orientation is for an array under `matrix`; other matrices have the keys "
                "`projection_orientation` and `polc.orientation`"
            )
        for key in parcels.keys() & _ORIENTATION_KEYS.keys():
            if parcels[key][1] == _abi.ORIENTATION["auto"] and _ORIENTATION_KEYS[key] not in values:
                _refuse_square(key, parcels[key][0])
        command = "set" if values else "load"
        return request(self.socket, command, {"loop": loop}, values=values, parcels=parcels)[0]

    def load(self, loop: str, settings: Settings, *, orientation: Orientation = "auto") -> Report:
        """As `set`, but refuses None, which is also what an empty part of a FITS file reads as."""
        for key, value in flattened(settings).items():
            if value is None:
                raise InvalidError(f"`{key}` is None, so there is nothing to load; set removes it")
        return self.set(loop, settings, orientation=orientation)

    def load_matrix(
        self, loop: str, matrix: ArrayLike, *, orientation: Orientation = "auto"
    ) -> Report:
        """Replaces the matrix between two frames."""
        return self.load(loop, {"matrix": matrix}, orientation=orientation)

    def load_reference(self, loop: str, reference: ArrayLike) -> Report:
        return self.load(loop, {"reference": reference})

    def rollback(self, loop: str) -> Report:
        """Returns to the set before the last change."""
        return self._ask("rollback", loop=loop)

    def reset(self, loop: str, *keys: str) -> Report:
        """Returns those keys, or all, to the configuration."""
        return self._ask("reset", loop=loop, keys=keys)

    def reload(self) -> Report:
        """Reads the configuration and its files again, and returns the status of all loops."""
        return self._ask("reload")

    def take_reference(
        self,
        loop: str,
        frames: int | None = None,
        *,
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> Report:
        """Makes the mean of so many frames the reference."""
        return self._ask("take-reference", progress, loop=loop, frames=frames, timeout=timeout)

    def measure_response(
        self,
        loop: str,
        amplitude: float,
        *,
        method: Literal["push-pull", "hadamard"] | None = None,
        modes: ArrayLike | None = None,
        orientation: ModesOrientation = "auto",
        frames: int | None = None,
        settle: int | None = None,
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> Response:
        """Pokes each actuator, or each of `modes`, and puts the mirror back."""
        way = choice("orientation", orientation, MODES_ORIENTATION)
        fields = {"loop": loop, "amplitude": amplitude, "method": method}
        result, matrix = request(
            self.socket,
            "measure-response",
            fields | {"frames": frames, "settle": settle, "timeout": timeout},
            parcels=None if modes is None else {"modes": (modes, way)},
            progress=progress,
        )
        result["matrix"] = matrix
        return Response(**{name: result[name] for name in Response.__annotations__})

    def measure_delay(
        self,
        loop: str,
        amplitude: float,
        *,
        frames: int | None = None,
        repeats: int | None = None,
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> Report:
        """Steps the mirror, and returns "delay_frames", "amplitude" and "step_response"."""
        options = {"frames": frames, "repeats": repeats, "timeout": timeout}
        return self._ask("measure-delay", progress, loop=loop, amplitude=amplitude, **options)

    def record(
        self,
        loop: str,
        frames: int,
        *,
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> recording.Recording:
        """Collects frames, modes and commands in memory.

        If an exception ends it, Ctrl-C included, the frames so far are that one's `recording`.
        """
        fields = {"loop": loop, "frames": frames, "timeout": timeout}

        def record_into(pipe: int) -> Report:
            return request(self.socket, "record", fields, descriptors=[pipe], progress=progress)[0]

        return recording.collect(record_into)
