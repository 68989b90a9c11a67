"""include/aomatmul in ctypes' terms, under C's names. A test compares the two."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
)
from typing import Any

DEFAULT_SOCKET = "/run/aomatmul/control.sock"
MAX_AXES = 8
INVERT_MOST_MIRRORS = 16


def _enumeration(words: str, first: int = 0) -> dict[str, int]:
    return {word: value for value, word in enumerate(words.split(), first)}


TYPE = _enumeration(
    "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64 complex64 complex128 "
    "float16",
    first=1,
)
ORIENTATION = _enumeration("auto outputs-first inputs-first")
ENGINE = _enumeration("auto simd blas resident cublas milk")
AXIS = _enumeration("auto rows columns")
ISA = _enumeration("auto portable avx2 avx512 neon")
PRECISION = _enumeration("f32 f16")
POKED = _enumeration("auto actuators modes")
INVERT = _enumeration("cholesky svd cg")


class aom_error(Structure):
    _fields_ = (("code", c_int), ("message", c_char * 1024))


class aom_shape(Structure):
    _fields_ = (("axes", c_int), ("length", c_size_t * MAX_AXES))


class aom_array(Structure):
    _fields_ = (("type", c_int), ("shape", aom_shape), ("data", POINTER(c_char)))


class aom_matrix_view(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("rows", c_size_t),
        ("columns", c_size_t),
        ("row_stride", c_size_t),
        ("column_stride", c_size_t),
    )


class aom_stream_spec(Structure):
    _fields_ = (
        ("type", c_int),
        ("shape", aom_shape),
        ("ring", c_bool),
        ("keywords", c_uint),
        ("semaphores", c_uint),
        ("owner", c_int),
        ("replace", c_bool),
        ("timed", c_bool),
    )


class aom_stream_info(Structure):
    _fields_ = (
        ("name", c_char * 80),
        ("version", c_char * 8),
        ("type", c_int),
        ("shape", aom_shape),
        ("frame_shape", aom_shape),
        ("frame_pixels", c_size_t),
        ("ring_depth", c_size_t),
        ("keywords", c_uint),
        ("semaphores", c_uint),
        ("trace_entries", c_uint),
        ("history_depth", c_uint),
        ("location", c_int),
        ("owner", c_int),
        ("device", c_uint64),
        ("inode", c_uint64),
    )


class aom_frame(Structure):
    _fields_ = (("pixels", c_void_p), ("count", c_uint64))


class aom_keyword(Structure):
    _fields_ = (
        ("name", c_char * 17),
        ("type", c_char),
        ("integer", c_int64),
        ("real", c_double),
        ("text", c_char * 17),
        ("comment", c_char * 81),
    )


class aom_keyed_array(Structure):
    _fields_ = (("key", c_char_p), ("array", POINTER(aom_array)), ("orientation", c_int))


class aom_progress(Structure):
    _fields_ = (("done", c_int64), ("total", c_int64))


CallProgress = CFUNCTYPE(c_bool, c_void_p, aom_progress)
ComputeProgress = CFUNCTYPE(c_bool, c_void_p, c_char_p, aom_progress)


class aom_call(Structure):
    _fields_ = (
        ("json", c_char_p),
        ("arrays", POINTER(aom_keyed_array)),
        ("array_count", c_size_t),
        ("descriptors", POINTER(c_int)),
        ("descriptor_count", c_size_t),
        ("progress", CallProgress),
        ("context", c_void_p),
        ("returned", POINTER(aom_array)),
    )


class aom_multiplier_config(Structure):
    _fields_ = (
        ("devices", POINTER(c_char_p)),
        ("partitions", c_size_t),
        ("engine", c_int),
        ("split", c_int),
        ("layout", c_int),
        ("isa", c_int),
        ("block", c_bool),
        ("shared", c_void_p),
    )


class aom_compute_options(Structure):
    _fields_ = (
        ("devices", c_char_p),
        ("threads", c_int),
        ("memory", c_size_t),
        ("progress", ComputeProgress),
        ("context", c_void_p),
    )


class aom_operand(Structure):
    _fields_ = (("array", aom_array), ("orientation", c_int), ("name", c_char_p))


class aom_invert_mirror(Structure):
    _fields_ = (
        ("response", aom_operand),
        ("mask", aom_operand),
        ("basis", aom_operand),
        ("poked", c_int),
        ("avoid", aom_operand),
        ("lambda_", c_double),
        ("prior", aom_operand),
    )


class aom_invert_problem(Structure):
    _fields_ = (
        ("mirrors", POINTER(aom_invert_mirror)),
        ("mirror_count", c_size_t),
        ("sensor_mask", aom_operand),
        ("noise", aom_operand),
        ("filter", aom_operand),
        ("start", aom_operand),
    )


class aom_invert_options(Structure):
    _fields_ = (
        ("method", c_int),
        ("modes", c_size_t),
        ("threshold", c_double),
        ("dead", c_double),
        ("tolerance", c_double),
        ("most_iterations", c_size_t),
        ("pair", c_bool),
    )


class aom_inversion(Structure):
    _fields_ = (
        ("matrix", aom_array),
        ("modal", aom_array),
        ("projection", aom_array),
        ("singular_values", aom_array),
        ("dead", POINTER(c_size_t)),
        ("dead_count", c_size_t),
        ("actuators", c_size_t * INVERT_MOST_MIRRORS),
        ("slopes_used", c_size_t),
        ("actuators_moved", c_size_t),
        ("unknowns", c_size_t),
        ("rank", c_size_t),
        ("kept", c_size_t),
        ("condition", c_double),
        ("regularised_condition", c_double),
        ("noise_propagation", c_double),
        ("iterations", c_size_t),
        ("residual", c_double),
        ("guessed", c_bool),
    )


_handle, _new = c_void_p, POINTER(c_void_p)
_array, _error = POINTER(aom_array), POINTER(aom_error)

# The result's type, then the arguments'.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "aom_version": (c_char_p,),
    "aom_array_free": (None, _array),
    "aom_array_convert": (c_int, _array, c_int, _array, _error),
    "aom_array_check_finite": (c_int, _array, _error),
    "aom_array_load": (c_int, c_char_p, _array, POINTER(c_int), _error),
    "aom_array_save": (c_int, c_char_p, _array, _error),
    "aom_array_as_matrix": (c_int, _array, c_int, POINTER(aom_matrix_view), _error),
    "aom_stream_directory": (c_char_p,),
    "aom_stream_guard": (None,),
    "aom_stream_open": (c_int, c_char_p, c_char_p, _new, _error),
    "aom_stream_create": (c_int, c_char_p, c_char_p, POINTER(aom_stream_spec), _new, _error),
    "aom_stream_close": (None, _handle),
    "aom_stream_remove": (c_int, c_char_p, c_char_p, _error),
    "aom_stream_describe": (POINTER(aom_stream_info), _handle),
    "aom_stream_verify": (c_int, _handle, _error),
    "aom_stream_count": (c_uint64, _handle),
    "aom_stream_peek": (c_bool, _handle, POINTER(aom_frame)),
    "aom_stream_read": (c_int, _handle, c_void_p, POINTER(c_uint64), c_int64, _error),
    "aom_stream_write": (c_int, _handle, c_void_p, c_void_p, _error),
    "aom_stream_claim": (c_int, _handle, c_int, POINTER(c_int), _error),
    "aom_stream_wait": (c_int, _handle, c_int, c_uint64, c_int64, c_int64, POINTER(aom_frame)),
    "aom_stream_sem_post": (None, _handle, c_int),
    "aom_stream_sem_wait": (c_int, _handle, c_int, c_int64, c_int64),
    "aom_stream_sem_drain": (c_uint, _handle, c_int),
    "aom_stream_keyword": (c_bool, _handle, c_uint, POINTER(aom_keyword)),
    "aom_stream_set_keyword": (c_int, _handle, POINTER(aom_keyword), _error),
    "aom_control_connect": (c_int, c_char_p, _new, _error),
    "aom_control_close": (None, _handle),
    "aom_control_request": (c_int, _handle, POINTER(aom_call), POINTER(c_char_p), _error),
    "aom_control_cancel": (None, _handle),
    "aom_devices_create": (c_int, _new, _error),
    "aom_devices_destroy": (None, _handle),
    "aom_devices_gpu_count": (c_int, _handle, _error),
    "aom_multiplier_create": (c_int, POINTER(aom_multiplier_config), _new, _error),
    "aom_multiplier_destroy": (None, _handle),
    "aom_multiplier_weigh": (c_int, _handle, POINTER(c_double), c_size_t, _error),
    "aom_multiplier_prepare_as": (c_int, _handle, POINTER(aom_matrix_view), c_int, _new, _error),
    "aom_multiplier_retire": (None, _handle, _handle),
    "aom_multiplier_apply": (c_int, _handle, _handle, c_void_p, c_void_p, _error),
    "aom_matrix_storage_error": (c_double, _handle),
    "aom_compute_create": (c_int, POINTER(aom_compute_options), _new, _error),
    "aom_compute_destroy": (None, _handle),
    "aom_invert": (
        c_int,
        _handle,
        POINTER(aom_invert_problem),
        POINTER(aom_invert_options),
        POINTER(aom_inversion),
        _error,
    ),
    "aom_inversion_free": (None, POINTER(aom_inversion)),
    "free": (None, c_void_p),
}
