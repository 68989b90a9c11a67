"""A stream's keywords, to and from the library's structure."""

import numbers

from . import _abi
from ._library import integer, text
from .errors import InvalidError

Value = int | float | str


def _field(field: str, value: str) -> bytes:
    encoded, room = text(value), getattr(_abi.aom_keyword, field).size - 1
    if len(encoded) > room:
        raise InvalidError(f"a keyword's {field} has at most {room} bytes: {value!r}")
    return encoded


def encode(name: str, value: Value, comment: str) -> _abi.aom_keyword:
    keyword = _abi.aom_keyword(name=_field("name", name), comment=_field("comment", comment))
    if isinstance(value, str):
        keyword.type, keyword.text = b"S", _field("text", value)
    elif isinstance(value, numbers.Integral):
        keyword.type, keyword.integer = b"L", integer(name, value, -(2**63), 2**63 - 1)
    elif isinstance(value, numbers.Real):
        keyword.type, keyword.real = b"D", float(value)
    else:
        raise InvalidError(f"keyword {name} must be a real number or text, not {value!r}")
    return keyword


def decode(keyword: _abi.aom_keyword) -> dict[str, Value]:
    """Nothing for an empty slot."""
    values = {
        b"L": keyword.integer,
        b"D": keyword.real,
        b"S": keyword.text.decode(errors="replace"),
    }
    name = keyword.name.decode(errors="replace")
    return {name: values[keyword.type]} if keyword.type in values else {}
