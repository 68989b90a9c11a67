"""What several of the package's tests need."""

import os
import subprocess
import sys
import threading
import time
import traceback
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from astropy import units
from astropy.utils.masked import Masked

import aomatmul

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ["AOMATMUL_PREFIX"])
PATIENCE = 60
SENSOR, MIRROR = (6, 8), (3, 4)


def _misaligned(a):
    spare = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    spare[...] = a
    return spare


# The same numbers at the same indices, laid out in other ways.
DISGUISES = {
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "big-endian": lambda a: a.astype(">f4"),
    "big-endian fortran float64": lambda a: np.asfortranarray(a.astype(">f8")),
    "float64": lambda a: a.astype(np.float64),
    "misaligned": _misaligned,
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "list": lambda a: a.tolist(),
    "nothing masked": lambda a: np.ma.array(a, mask=False),
}


def _first_is(value):
    def spoil(a):
        spoilt = a.astype(np.float64)
        spoilt.flat[0] = value
        return spoilt

    return spoil


# Arrays that must be refused, and a word of the reason.
SPOILERS = {
    "masked": (lambda a: np.ma.masked_equal(a, a.max()), "masked"),
    "masked in a list": (lambda a: list(np.ma.masked_equal(a, a.max())), "masked"),
    "masked by astropy": (lambda a: Masked(a, mask=a == a.max()), "masked"),
    "with a unit": (lambda a: a * units.micron, "micron"),
    "complex": (lambda a: a.astype(np.complex64), "complex64"),
    "long double": (lambda a: a.astype(np.longdouble), "float128"),
    "text": (lambda a: a.astype(str), "type"),
    "objects": (lambda a: a.astype(object), "object"),
    "times": (lambda a: a.astype(int).astype("m8[s]"), "timedelta"),
    "ragged": (lambda a: [[1, 2], [3]], "inhomogeneous"),
    "empty": (lambda a: a[:0], "empty"),
    "NaN": (_first_is(np.nan), "NaN"),
    "infinite": (_first_is(np.inf), "infinity"),
}


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def assert_close(result, truth, tolerance=1e-5):
    assert result.shape == truth.shape
    assert np.linalg.norm(result - truth) <= tolerance * np.linalg.norm(truth)


def product(matrix, x):
    return matrix.astype(np.float64).reshape(len(matrix), -1) @ np.ravel(x).astype(np.float64)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def python(code, **changes):
    """Runs code in another interpreter. A variable that is None is removed."""
    environment = {k: str(v) for k, v in (os.environ | changes).items() if v is not None}
    command = [sys.executable, "-c", code]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()


def in_child(check):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # forking beside threads is the point
        pid = os.fork()
    if pid == 0:
        try:
            check()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.waitpid(pid, 0)[1] == 0


def small_daemon(**keys):
    loop = {"name": "ho", "input": "wfs", "output": "dm", "wait": "block", "max_gap": 600}
    streams = {"wfs": np.zeros(SENSOR, "f4"), "dm": np.zeros(MIRROR, "f4")}
    return aomatmul.PrivateDaemon(loop | {"matrix": noise(12, *SENSOR)} | keys, streams=streams)


def answer(daemon, frame):
    """The mirror, once the daemon has dealt with the frame."""
    with daemon.stream("wfs") as wfs, daemon.stream("ho_sync") as sync:
        sync.drain(aomatmul.Semptr.ENDED)
        wfs.write(frame)
        sync.take(aomatmul.Semptr.ENDED, PATIENCE)
    return daemon.stream("dm").read().ravel()


@contextmanager
def camera(daemon, sees):
    """Makes each frame from the mirror's answer to the one before."""
    over = threading.Event()

    def run():
        command = daemon.stream("dm").read().ravel()
        while not over.is_set():
            command = answer(daemon, sees(command))

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
