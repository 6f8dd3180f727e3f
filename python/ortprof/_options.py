"""Spells keyword arguments as command-line words. The command line's parser then checks them."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ._errors import UsageError
from ._native import core

_ON_BY_DEFAULT = {"arena", "memory_pattern"}
_ALIASES = {"o": "output", "g": "by", "group_by": "by", "shapes": "shape", "data_shape": "shape"}
_METHODS_INSTEAD = {
    "format": 'render("json")',
    "csv": 'render("csv")',
    "fail_if_slower": "is_slower_by(0.05)",
}


def parse(name: str, files: Iterable[str], options: Mapping[str, Any]) -> core.Command:
    positional = ["./" + file if file.startswith("-") and file != "-" else file for file in files]
    words = [name, *positional, *_to_words(options)]
    if any("\0" in word for word in words):
        raise UsageError("a path or an option holds a null character.")
    return core.Command([os.fsencode(word) for word in words])


def _to_words(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if name in _METHODS_INSTEAD:
            raise UsageError(f"{name} is for the command line. Call the result's {_METHODS_INSTEAD[name]}.")
        flag = "--" + _ALIASES.get(name, name).replace("_", "-")
        if value is True:
            yield flag
        elif value is False and name in _ON_BY_DEFAULT:
            yield "--no-" + flag[2:]
        elif value is not None and value is not False:
            for word in spell(_ALIASES.get(name, name), value):
                yield from [f"{flag}={word}"] if word else [flag, word]


def as_one_word(options: Mapping[str, Any]) -> str:
    """For one side of a diff."""
    return " ".join(json.dumps(word, ensure_ascii=False) for word in _to_words(options))


def spell(name: str, value: Any) -> list[str]:
    """The word for each time that the option is given."""
    if name == "provider":
        listed = value.items() if isinstance(value, Mapping) else value if _is_list(value) else [value]
        return [_provider(*([entry] if isinstance(entry, str) else entry)) for entry in listed]
    text = _shape if name == "shape" else _sizes if name in ("dim", "threads", "concurrency") else _text
    if isinstance(value, Mapping):
        return [
            f"{key}={text(item)}"
            for key, entry in value.items()
            for item in (entry if name == "input" and _is_list(entry) else [entry])
        ]
    if name == "run" and isinstance(value, range | slice):
        if value.step not in (None, 1):
            raise UsageError("run takes no step.")
        return [":".join("" if end is None else str(end) for end in (value.start, value.stop))]
    repeats = _is_list(value) and name not in ("by", "threads", "concurrency")
    if repeats and (name != "shape" or any(isinstance(item, str) for item in value)):
        return [_text(item) for item in value]
    return [text(value)]


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range | set) or getattr(value, "ndim", 0) > 0


def _text(value: Any) -> str:
    if isinstance(value, range) and value.step == 1 and value:
        return f"{value[0]}..{value[-1]}"
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    return _sizes(value) if _is_list(value) else str(int(value) if isinstance(value, bool) else value)


def _sizes(value: Any) -> str:
    return ",".join(map(_text, value)) if _is_list(value) else _text(value)


def _shape(value: Any) -> str:
    if not _is_list(value):
        return _text(value)
    is_sweep = any(map(_is_list, value))
    return "".join(map(_shape, value)) if is_sweep else f"[{_sizes(value)}]"


def _provider(name: str, settings: Mapping[str, Any] | None = None) -> str:
    pairs = ",".join(f"{key}={_text(value)}" for key, value in (settings or {}).items())
    return f"{name}:{pairs}" if pairs else name
