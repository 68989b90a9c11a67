"""Between NumPy's arrays and the library's. Every array that goes in passes through `plain`."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _abi
from ._library import PathName, call, integer, library, text
from .errors import InvalidError

Array = NDArray[Any]
Shape = tuple[int, ...]

_DTYPES = {code: np.dtype(name) for name, code in _abi.TYPE.items()}


def dtype_of(code: int) -> np.dtype[Any]:
    return _DTYPES[code]


def type_code(dtype: DTypeLike, about: str) -> int:
    kind = np.dtype(dtype)
    if kind.kind not in "iuf" or kind.name not in _abi.TYPE:
        raise InvalidError(f"{about}: the type must be an integer or float16 to 64, not {kind}")
    return _abi.TYPE[kind.name]


def from_shape(shape: _abi.aom_shape) -> Shape:
    return tuple(shape.length[: shape.axes])


def to_shape(lengths: Sequence[int], about: str) -> _abi.aom_shape:
    axes = integer(f"{about}: the number of axes", len(lengths), 1, _abi.MAX_AXES)
    checked = tuple(integer(f"{about}: an axis's length", n, 1, 2**63 - 1) for n in lengths)
    return _abi.aom_shape(axes, checked)


def refuse_annotations(value: object, about: str) -> None:
    """numpy.asarray drops masks and units without a word, also inside a list."""
    if isinstance(value, list | tuple):
        for item in value:
            if not isinstance(item, int | float):
                refuse_annotations(item, about)
        return
    mask = getattr(value, "mask", None)
    if isinstance(mask, np.ndarray | np.bool_ | bool) and np.any(mask):
        raise InvalidError(f"{about}: some values are masked; choose them with .filled(value)")
    unit = getattr(value, "unit", None) or getattr(value, "units", None)
    if unit is not None and str(unit):
        raise InvalidError(f"{about}: the values are in {unit}; give plain numbers")


def plain(value: ArrayLike, about: str) -> Array:
    """The same numbers at the same indices: real, aligned, in C order and the host's byte order."""
    refuse_annotations(value, about)
    try:
        array = np.asarray(value)
    except ValueError as cause:
        raise InvalidError(f"{about}: {cause}") from None
    dtype = np.uint8 if array.dtype.kind == "b" else dtype_of(type_code(array.dtype, about))
    if array.size == 0:
        raise InvalidError(f"{about}: the array is empty, of shape {array.shape}")
    return np.require(np.atleast_1d(array), dtype, ["C", "A"])


class _FirstByte(ctypes.c_char):
    owner: Array


def lend(array: Array, about: str) -> _abi.aom_array:
    """Describes a plain array, and keeps it alive, as does a structure that this is put in."""
    first = _FirstByte.from_address(array.ctypes.data)
    first.owner = array
    pointer = ctypes.POINTER(ctypes.c_char)(first)
    return _abi.aom_array(type_code(array.dtype, about), to_shape(array.shape, about), pointer)


class _Memory:
    def __init__(self, address: int, shape: Shape, dtype: np.dtype[Any], owner: object) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, True),
            "shape": shape,
            "typestr": dtype.str,
        }


def view_of(address: int, shape: Shape, dtype: np.dtype[Any], owner: object = None) -> Array:
    """Read-only. It and all views of it keep `owner` alive."""
    return np.asarray(_Memory(address, shape, dtype, owner))


def copy_of(array: _abi.aom_array) -> Array:
    address = ctypes.addressof(array.data.contents)
    return view_of(address, from_shape(array.shape), dtype_of(array.type)).copy()


def take(array: _abi.aom_array) -> Array:
    """Frees the library's array."""
    try:
        return copy_of(array)
    finally:
        library().aom_array_free(array)


def converted(array: Array, dtype: DTypeLike, about: str) -> Array:
    """By the library's rule: rounded to a floating type, exact in an integer one, or refused."""
    if array.dtype == dtype:
        return array
    result = _abi.aom_array()
    call("aom_array_convert", lend(array, about), type_code(dtype, about), result, about=about)
    return take(result)


def require_finite(array: Array, about: str) -> None:
    call("aom_array_check_finite", lend(array, about), about=about)


def require_shape(array: Array, shape: Shape, about: str) -> None:
    """A flat array is taken too. Any other reshaping could hide a transposition."""
    given, wanted = ([n for n in lengths if n != 1] for lengths in (array.shape, shape))
    if given != wanted and given != [np.prod(shape)]:
        hint = "; it seems to be transposed" if given == wanted[::-1] else ""
        raise InvalidError(f"{about}: the shape must be {shape} or flat, not {array.shape}{hint}")


def load_array(path: PathName) -> Array:
    """Reads FITS, .npy or text as the programs do; "file.fits[2]" names an HDU."""
    result = _abi.aom_array()
    call("aom_array_load", text(path), result, None)
    return take(result)


def save_array(path: PathName, array: ArrayLike) -> None:
    """Writes .npy if the name ends that way, and otherwise FITS."""
    call("aom_array_save", text(path), lend(plain(array, str(path)), str(path)))
