"""Finding the library and the programs."""

import ctypes
import functools
import os
import platform
import shutil
import subprocess
from pathlib import Path

from ._version import VERSION
from .errors import InstallationError

VARIABLE = "AOMATMUL_PREFIX"
SONAME = "libaomatmul.so.0"
REMEDY = (
    f"Install aomatmul {VERSION} itself, with `make install` in its source tree. Then put its "
    f"programs on PATH, or set {VARIABLE} to the folder that holds bin and lib, such as "
    "/usr/local or the source tree's build."
)


def _library_under(prefix: Path) -> Path | None:
    folders = ("lib", f"lib/{platform.machine()}-linux-gnu", "lib64")
    return next((path for name in folders if (path := prefix / name / SONAME).exists()), None)


def _locate() -> str:
    # What the user has named is never replaced by another installation.
    if prefix := os.environ.get(VARIABLE):
        if path := _library_under(Path(prefix).absolute()):
            return str(path)
        raise InstallationError(f"{VARIABLE} is {prefix}, which has no lib/{SONAME}. {REMEDY}")
    for name in ("aomatmuld", "aomatmul-ctl"):
        program = shutil.which(name)
        if program and (path := _library_under(Path(program).resolve().parent.parent)):
            return str(path)
    return SONAME


def _require_version(what: object, version: str) -> None:
    if version != VERSION:
        raise InstallationError(
            f"{what} has version {version}, but this Python package has {VERSION}. Install both "
            f"from the same source, or set {VARIABLE} to the installation that matches."
        )


def _file_of(library: ctypes.CDLL) -> Path:
    dl_info = (ctypes.c_char_p * 4)()  # four pointers, of which the first is the file's name
    library.dladdr(library.aom_version, dl_info)
    return Path(os.fsdecode(dl_info[0] or b"")).resolve()


@functools.cache
def open_library() -> ctypes.CDLL:
    path = _locate()
    try:
        library = ctypes.CDLL(path)
    except OSError as cause:
        raise InstallationError(f"cannot load libaomatmul ({cause}). {REMEDY}") from None
    if hasattr(library, "aom_version"):
        library.aom_version.restype = ctypes.c_char_p
        _require_version(path, library.aom_version().decode())
    else:
        _require_version(path, "unknown")
    return library


@functools.cache
def find_program(name: str) -> Path:
    """The one that was installed with the library; failing that, the one on PATH."""
    folder = _file_of(open_library()).parent
    prefix = folder.parent.parent if "-linux-" in folder.name else folder.parent
    if named := os.environ.get(VARIABLE):
        prefix = Path(named)
    found = shutil.which(name, path=prefix / "bin") or (None if named else shutil.which(name))
    if not found:
        raise InstallationError(f"cannot find {name} in {prefix / 'bin'}. {REMEDY}")
    answer = subprocess.run([found, "--version"], capture_output=True, text=True, errors="replace")
    if answer.returncode != 0:
        raise InstallationError(f"{found} does not run: {answer.stderr.strip()}")
    _require_version(found, answer.stdout.strip().rpartition(" ")[2])
    return Path(found).absolute()
