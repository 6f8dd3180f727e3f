"""Puts models and feeds that are in memory into files, which is how a worker process takes them."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from ._errors import UsageError
from ._native import core
from ._options import spell


@runtime_checkable
class Message(Protocol):
    """A ModelProto or a TensorProto."""

    def SerializeToString(self) -> bytes: ...


FilePath: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = FilePath | bytes | bytearray | memoryview | Message
Feeds: TypeAlias = Mapping[str, Any]


def path_or_bytes(model: Model) -> str | bytes:
    if isinstance(model, str | os.PathLike):
        return os.fsdecode(model)
    if isinstance(model, Message):
        return model.SerializeToString()
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    raise TypeError(f"a model is a path, bytes or a ModelProto, not {type(model).__name__}.")


class Scratch(ExitStack):
    """Temporary files, which are gone when the `with` block ends, or the process is killed."""

    @cached_property
    def _root(self) -> Path:
        held = [core.ScratchFolder()]
        self.callback(held.clear)
        return held[0].path

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._root))

    def write(self, name: str, content: bytes) -> str:
        file = self.folder() / name
        file.write_bytes(content)
        return str(file)

    def model(self, model: Model) -> str:
        given = path_or_bytes(model)
        if isinstance(given, str):
            return given
        return self.write("model.ort" if given[4:8] == b"ORTM" else "model.onnx", given)

    def options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options, with files in place of a model and feeds."""
        ready = dict(options)
        if ready.get("model") is not None:
            ready["model"] = self.model(ready["model"])
        if (feeds := ready.pop("feeds", None)) is not None:
            files = spell("input", ready.get("input") or [])
            ready["input"] = [*files, *self._feeds(feeds)]
        return ready

    def _feeds(self, feeds: Feeds) -> Iterator[str]:
        """A NAME=FILE for each tensor."""
        if not isinstance(feeds, Mapping):
            raise TypeError(f"feeds maps each input's name to an array, and is no {type(feeds).__name__}.")
        for name, value in feeds.items():
            is_sequence = isinstance(value, list) and all(getattr(item, "ndim", 0) > 0 for item in value)
            if is_sequence and not value:
                yield f"{name}={self.write('feed.pb', b'')}"
            for tensor in value if is_sequence else [value]:
                yield f"{name}={self._tensor(name, tensor)}"

    def _tensor(self, name: str, value: Any) -> str:
        import numpy as np

        if isinstance(value, Message):
            return self.write("feed.pb", value.SerializeToString())
        array = np.asarray(value.numpy() if type(value).__name__ == "OrtValue" else value)
        if array.dtype.type.__module__ == "ml_dtypes":
            from onnx import numpy_helper

            return self._tensor(name, numpy_helper.from_array(array))
        if array.dtype == object:
            if not all(isinstance(item, str | bytes) for item in array.flat):
                raise UsageError(f"the feed for {name} must hold numbers or strings.")
            encoded = [item.encode() if isinstance(item, str) else item for item in array.flat]
            array = np.array(encoded, dtype=bytes).reshape(array.shape)
        file = self.folder() / "feed.npy"
        np.save(file, array, allow_pickle=False)
        return str(file)
