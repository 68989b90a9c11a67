"""Writing a private daemon's configuration. The daemon is the one to check it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._library import text
from ._settings import Settings, flattened
from .arrays import save_array
from .errors import InvalidError


def _string(value: str | Path) -> str:
    escaped = (chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\x{c:02x}" for c in text(value))
    return '"' + "".join(escaped) + '"'


def _literal(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        # libconfig wraps a plain integer at 32 bits.
        return str(int(value)) if abs(value) < 2**31 else f"{float(value):.17e}"
    if isinstance(value, float):
        return f"{value:.17e}"
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, os.PathLike):
        return _string(Path(value).absolute())
    if isinstance(value, list | tuple):
        items = [flattened({key: item})[key] for item in value]
        # The items of a list must have one type.
        if any(isinstance(item, float) for item in items):
            items = [float(item) if isinstance(item, int) else item for item in items]
        return "[" + ", ".join(_literal(key, item) for item in items) + "]"
    raise InvalidError(f"`{key}` cannot be {value!r}")


def _loop(settings: Settings, index: int, folder: Path) -> str:
    groups: dict[str, list[str]] = {"": []}
    for key, value in flattened(settings).items():
        if not re.fullmatch(r"(\w+\.)?\w+", key, re.ASCII):
            raise InvalidError(f"{key!r} is not a key")
        if hasattr(value, "__array__"):
            path = folder / f"{key}-{index}.npy"
            save_array(path, value)
            value = path
        if value is not None:
            group, _, name = key.rpartition(".")
            groups.setdefault(group, []).append(f"{name} = {_literal(key, value)};")
    lines = groups.pop("") + [f"{name} = {{ {' '.join(it)} }};" for name, it in groups.items()]
    return "{\n  " + "\n  ".join(lines) + "\n}"


def write(path: Path, socket: Path, loops: Sequence[Settings]) -> None:
    """Arrays and streams go beside it."""
    blocks = ", ".join(_loop(loop, index, path.parent) for index, loop in enumerate(loops))
    path.write_text(
        f"socket = {_string(socket)};\nshm_dir = {_string(path.parent)};\n"
        f"lock_memory = false;\nloops = ({blocks});\n"
    )
