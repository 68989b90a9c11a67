"""Streams, control, multiplication and inversion, as a thin layer over libaomatmul.

The library is loaded on first use, so importing this package does not need it.
"""

from ._version import VERSION as __version__
from .arrays import load_array, save_array
from .control import Control, Response
from .daemon import PrivateDaemon
from .errors import ClosedError, Error, InstallationError, InvalidError, NotFoundError, Timeout
from .inversion import Inversion, Mirror, invert
from .multiplier import Multiplier, gpu_count
from .programs import doctor, list_streams, run, stream_info
from .recording import Recording
from .stream import Frame, Stream, remove_stream
from .sync import Outcome, Semptr

__all__ = [
    "ClosedError",
    "Control",
    "Error",
    "Frame",
    "InstallationError",
    "InvalidError",
    "Inversion",
    "Mirror",
    "Multiplier",
    "NotFoundError",
    "Outcome",
    "PrivateDaemon",
    "Recording",
    "Response",
    "Semptr",
    "Stream",
    "Timeout",
    "__version__",
    "doctor",
    "gpu_count",
    "invert",
    "list_streams",
    "load_array",
    "remove_stream",
    "run",
    "save_array",
    "stream_info",
]
