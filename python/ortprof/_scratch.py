"""Puts a model that is in memory into a file, which is how a worker process takes it."""

import os
import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from ._keywords import Message, Model
from ._native import core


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
