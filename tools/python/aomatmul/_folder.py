"""Which folder holds the streams."""

import errno
import os
from pathlib import Path

from ._library import PathName, library
from .errors import NotFoundError


def stream_folder(directory: PathName | None) -> Path:
    """Absolute, so that a change of the working directory does not lead to other streams."""
    # The library would pass over a mistyped variable, and go on to the observatory's streams.
    named = os.environ.get("MILK_SHM_DIR") or None if directory is None else directory
    if named is None:
        return Path(os.fsdecode(library().aom_stream_directory()))
    if not os.path.isdir(named):
        origin = "MILK_SHM_DIR" if directory is None else "the streams' directory"
        raise NotFoundError(f'{origin} is "{named}", which is not a folder', errno.ENOENT)
    return Path(named).absolute()
