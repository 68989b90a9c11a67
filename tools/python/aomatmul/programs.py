"""Running aomatmul's programs, and the commands that only they implement."""

import json
import os
import subprocess
from collections.abc import Mapping
from typing import Any

from ._folder import stream_folder
from ._installation import find_program
from ._library import PathName
from .errors import Error

Report = dict[str, Any]


def _capture(
    program: str, arguments: tuple[object, ...], environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    words = [os.fspath(it) if isinstance(it, os.PathLike) else str(it) for it in arguments]
    with subprocess.Popen(
        [find_program(program), *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, **(environment or {})},
        errors="replace",
    ) as process:
        try:
            output, errors = process.communicate()
        except BaseException:
            # Not SIGKILL, which would leave its unfinished files behind.
            process.terminate()
            process.communicate()
            raise
    return subprocess.CompletedProcess(program, process.returncode, output, errors)


def _output(ended: subprocess.CompletedProcess[str]) -> str:
    if ended.returncode != 0:
        raise Error(ended.stderr.strip() or f"{ended.args} ended with status {ended.returncode}")
    return ended.stdout


def run(program: str, *arguments: str | float | PathName) -> str:
    """Runs a program such as "aomatmul-recon", and returns what it prints."""
    return _output(_capture(program, arguments))


def _stream_report(directory: PathName | None, *arguments: str) -> Report:
    environment = {"MILK_SHM_DIR": str(stream_folder(directory))}
    ended = _capture("aomatmul-ctl", ("--json", "stream", *arguments), environment)
    return dict(json.loads(_output(ended)))


def list_streams(directory: PathName | None = None) -> list[Report]:
    """Each stream's name, type, shape and count, or the `error` that keeps it from opening."""
    return list(_stream_report(directory, "list")["streams"])


def stream_info(name: str, directory: PathName | None = None) -> Report:
    """The header, the semaphores, the keywords and the process trace."""
    return _stream_report(directory, "info", "--", name)


def doctor(root: PathName | None = None) -> Report:
    """The findings on this host's tuning, or on that under `root`/proc and `root`/sys."""
    ended = _capture("aomatmul-ctl", ("--json", "doctor", *(("--root", root) if root else ())))
    # Bad findings are a report too, whatever the exit status.
    return dict(json.loads(ended.stdout or _output(ended)))
