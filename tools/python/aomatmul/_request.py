"""One request to the daemon, on a connection of its own."""

import json
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_char_p, c_int, pointer
from typing import Any

from numpy.typing import ArrayLike

from . import _abi, arrays
from ._errand import Errand
from ._handle import Resource
from ._library import PathName, call, library, text
from ._settings import flattened
from .arrays import Array
from .programs import Report

Progress = Callable[[int, int], object]
# An array for each key, with its orientation's code.
Parcels = Mapping[str, tuple[ArrayLike, int]]


def _keyed(key: str, value: ArrayLike, orientation: int) -> _abi.aom_keyed_array:
    array = arrays.lend(arrays.plain(value, key), key)
    return _abi.aom_keyed_array(text(key), pointer(array), orientation)


def _body(command: str, fields: Mapping[str, Any], values: Mapping[str, Any] | None) -> bytes:
    given = flattened({name: value for name, value in fields.items() if value is not None})
    return json.dumps(
        {"command": command, **given, **({"values": values} if values else {})}
    ).encode()


def request(
    socket: PathName,
    command: str,
    fields: Mapping[str, Any],
    *,
    values: Mapping[str, Any] | None = None,
    parcels: Parcels | None = None,
    descriptors: Sequence[int] = (),
    progress: Progress | None = None,
) -> tuple[Report, Array | None]:
    """The result, and its array if it has one. Fields that are None keep the daemon's default."""
    keyed = [_keyed(key, *parcel) for key, parcel in (parcels or {}).items()]
    errand, returned = Errand(progress), _abi.aom_array()
    details = _abi.aom_call(
        json=_body(command, fields, values),
        arrays=(_abi.aom_keyed_array * len(keyed))(*keyed),
        array_count=len(keyed),
        descriptors=(c_int * len(descriptors))(*descriptors),
        descriptor_count=len(descriptors),
        progress=_abi.CallProgress(lambda _, it: errand.report(it.done, it.total)),
        returned=pointer(returned),
    )

    def exchange() -> tuple[Report, Array | None]:
        connection = Resource("aom_control_connect", text(socket), destructor="aom_control_close")
        reply = c_char_p()
        errand.on_cancel = lambda: library().aom_control_cancel(connection)
        try:
            if errand.cancelled:
                return {}, None
            call("aom_control_request", connection, details, reply)
            array = arrays.take(returned) if returned.data else None
            return json.loads(reply.value or b""), array
        finally:
            errand.on_cancel = None
            library().free(reply)

    try:
        return errand.run(exchange)
    except KeyboardInterrupt as interrupt:
        if command not in ("status", "record"):
            interrupt.add_note(f"The daemon may still carry out `{command}`; see its status.")
        raise
