"""The onnxruntime package of this interpreter."""

import importlib.util
import os
from pathlib import Path
from typing import Any


def load() -> Any:
    """Imports it with the uploader of official builds switched off."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def library() -> Path | None:
    """Its C library, found without importing it. Wheels hold one from 1.19."""
    package = importlib.util.find_spec("onnxruntime")
    folders = (package and package.submodule_search_locations) or []
    return max(
        (file for folder in folders for file in Path(folder).glob("capi/libonnxruntime.so*")), default=None
    )
