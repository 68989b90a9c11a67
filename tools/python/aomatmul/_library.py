"""Calling the library, with arguments that ctypes would not silently cut short."""

import ctypes
import functools
import operator
import os
from collections.abc import Mapping
from typing import Any, SupportsIndex

from . import _abi
from ._installation import open_library
from .errors import InvalidError, from_code

PathName = str | os.PathLike[str]


@functools.cache
def library() -> ctypes.CDLL:
    loaded = open_library()
    for name, (result, *arguments) in _abi.FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def call(name: str, *arguments: Any, about: str = "") -> None:
    """For a function whose last argument is an aom_error."""
    error = _abi.aom_error()
    if code := getattr(library(), name)(*arguments, error):
        message = error.message.decode(errors="replace")
        raise from_code(code, f"{about}: {message}" if about else message)


def text(value: PathName) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise InvalidError(f"{value!r} contains a NUL")
    return encoded


def integer(name: str, value: SupportsIndex, least: int = 0, most: int = 2**31 - 1) -> int:
    number = operator.index(value)
    if not least <= number <= most:
        raise InvalidError(f"{name} must be from {least} to {most}, not {number}")
    return number


def choice(name: str, word: str, choices: Mapping[str, int]) -> int:
    if word not in choices:
        raise InvalidError(f"{name} must be one of {', '.join(choices)}, not {word!r}")
    return choices[word]
