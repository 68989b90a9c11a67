"""A loop's keys and values, as a change and a configuration both take them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import arrays
from .errors import InvalidError

Settings = Mapping[str, Any]


def flattened(settings: Settings, group: str = "") -> dict[str, Any]:
    """{"filter": {"gain": 0.3}} becomes {"filter.gain": 0.3}, and NumPy's scalars Python's."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        key = group + name
        more = (
            flattened(value, key + ".") if isinstance(value, Mapping) else {key: _bare(key, value)}
        )
        if twice := flat.keys() & more.keys():
            raise InvalidError(f"`{min(twice)}` is given twice")
        flat |= more
    return flat


def _bare(key: str, value: Any) -> Any:
    arrays.refuse_annotations(value, key)
    if (
        isinstance(value, np.generic | np.ndarray)
        and value.ndim == 0
        and value.dtype.kind in "biufU"
    ):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        raise InvalidError(f"`{key}` must be finite, not {value}")
    return value


def is_scalar(value: object) -> bool:
    return value is None or isinstance(value, str | int | float)
