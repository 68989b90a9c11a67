"""The daemon's matrix-vector product, in this process."""

import threading
from collections.abc import Sequence
from ctypes import c_char_p, c_double
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi, arrays
from ._handle import Resource, Slot, per_process
from ._library import call, choice, library, text
from .errors import InvalidError

Axis = Literal["auto", "rows", "columns"]
Reading = Literal["outputs-first", "inputs-first"]


@per_process
def _devices() -> Resource:
    """Multipliers on one card must share this."""
    return Resource("aom_devices_create", destructor="aom_devices_destroy")


def gpu_count() -> int:
    """How many GPUs the library can use."""
    return int(library().aom_devices_gpu_count(_devices(), None))


class _Matrix(NamedTuple):
    prepared: Resource
    inputs: arrays.Shape
    outputs: arrays.Shape


@dataclass
class _State:
    multiplier: Resource
    matrix: _Matrix
    multiplying: threading.Lock = field(default_factory=threading.Lock)


def _finite_float32(array: arrays.Array, about: str) -> arrays.Array:
    array = arrays.converted(array, np.float32, about)
    arrays.require_finite(array, about)
    return array


def _prepare(multiplier: Resource, matrix: ArrayLike, orientation: str, precision: int) -> _Matrix:
    way = choice("orientation", orientation, _abi.ORIENTATION)
    array = _finite_float32(arrays.plain(matrix, "the matrix"), "the matrix")
    if array.ndim not in (2, 3):
        raise InvalidError(f"the matrix must have two or three axes, not the shape {array.shape}")
    view = _abi.aom_matrix_view()
    call("aom_array_as_matrix", arrays.lend(array, "the matrix"), way, view)
    prepared = Resource(
        "aom_multiplier_prepare_as",
        *(multiplier, view, precision),
        destructor="aom_multiplier_retire",
        owner=multiplier,
    )
    first, rest = array.shape[:1], array.shape[1:]
    if orientation == "outputs-first":
        return _Matrix(prepared, inputs=rest, outputs=first)
    return _Matrix(prepared, inputs=first, outputs=rest)


class Multiplier:
    """`Multiplier(a)(x)` is `a @ x` in float32. The options are a loop's keys of the same names.

    The matrix is copied. One of shape (outputs, ny, nx) takes frames of shape (ny, nx). Threads
    may share a multiplier, and take turns; a forked child makes its own.
    """

    def __init__(
        self,
        matrix: ArrayLike,
        *,
        orientation: Reading = "outputs-first",
        devices: str | Sequence[str] = "cpu",
        weights: Sequence[float] | None = None,
        engine: Literal["auto", "simd", "blas", "resident", "cublas", "milk"] = "auto",
        precision: Literal["f32", "f16"] = "f32",
        split: Axis = "auto",
        layout: Axis = "auto",
        isa: Literal["auto", "portable", "avx2", "avx512", "neon"] = "auto",
        wait: Literal["block", "spin"] = "block",
    ) -> None:
        names = [text(name) for name in ([devices] if isinstance(devices, str) else devices)]
        if not names:
            raise InvalidError("devices must name at least one")
        config = _abi.aom_multiplier_config(
            devices=(c_char_p * len(names))(*names),
            partitions=len(names),
            engine=choice("engine", engine, _abi.ENGINE),
            split=choice("split", split, _abi.AXIS),
            layout=choice("layout", layout, _abi.AXIS),
            isa=choice("isa", isa, _abi.ISA),
            block=choice("wait", wait, {"block": True, "spin": False}),
            shared=_devices()._as_parameter_,
        )
        self._orientation = orientation
        self._precision = choice("precision", precision, _abi.PRECISION)
        multiplier = Resource(
            "aom_multiplier_create", config, destructor="aom_multiplier_destroy", needs=_devices()
        )
        if weights is not None:
            shares = (c_double * len(weights))(*weights)
            call("aom_multiplier_weigh", multiplier, shares, len(shares))
        prepared = _prepare(multiplier, matrix, orientation, self._precision)
        self._slot = Slot("the multiplier", _State(multiplier, prepared))

    def close(self) -> None:
        """Frees the matrix and ends the threads, once no call is using them."""
        self._slot.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def input_shape(self) -> arrays.Shape:
        return self._slot.get().matrix.inputs

    @property
    def output_shape(self) -> arrays.Shape:
        return self._slot.get().matrix.outputs

    @property
    def storage_error(self) -> float:
        """How far the stored weights are from the float32 ones, as a relative L2 distance."""
        return float(library().aom_matrix_storage_error(self._slot.get().matrix.prepared))

    def load(self, matrix: ArrayLike, *, orientation: Reading | None = None) -> None:
        """Replaces the matrix between two products. The default orientation is the first one's."""
        state = self._slot.get()
        way = orientation or self._orientation
        state.matrix = _prepare(state.multiplier, matrix, way, self._precision)

    def __call__(self, x: ArrayLike) -> NDArray[np.float32]:
        state = self._slot.get()
        matrix, vector = state.matrix, arrays.plain(x, "the input")
        arrays.require_shape(vector, matrix.inputs, "the input")
        vector = _finite_float32(vector, "the input")
        result = np.empty(matrix.outputs, np.float32)
        with state.multiplying:
            addresses = vector.ctypes.data, result.ctypes.data
            call("aom_multiplier_apply", state.multiplier, matrix.prepared, *addresses)
        arrays.require_finite(result, "the product has overflowed")
        return result
