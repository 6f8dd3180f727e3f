"""Turns arrays into the parts of the library's tensors."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from ._errors import UsageError
from ._keywords import Feeds, Message
from ._native import core

_Tensor: TypeAlias = tuple[str, list[int], bytes, list[bytes]]

_ONNX_NAMES = {"float32": "float", "float64": "double"}


def add_feeds(run: core.RunOptions, feeds: Feeds | Iterable[Feeds]) -> None:
    """Each sample is written out as it comes, so a generator may give more than fit in memory."""
    has_sample = False
    for sample in feeds if isinstance(feeds, Iterable) and not isinstance(feeds, Mapping) else [feeds]:
        if not isinstance(sample, Mapping):
            raise TypeError(f"feeds maps each input's name to an array, and is no {type(sample).__name__}.")
        if sample or sample is not feeds:
            run.add_sample({name: _tensors(name, value) for name, value in sample.items()})
        has_sample = True
    if not has_sample:
        raise UsageError("feeds holds no sample.")


def _tensors(name: str, value: Any) -> list[_Tensor]:
    is_sequence = isinstance(value, list) and all(getattr(item, "ndim", 0) > 0 for item in value)
    return [_tensor(name, item) for item in (value if is_sequence else [value])]


def _tensor(name: str, value: Any) -> _Tensor:
    import numpy as np

    if isinstance(value, Message):
        from onnx import TensorProto, numpy_helper

        value = numpy_helper.to_array(TensorProto.FromString(value.SerializeToString()))
    array = np.asarray(value.numpy() if type(value).__name__ == "OrtValue" else value)
    dims = list(array.shape)
    if array.dtype.type.__module__ == "ml_dtypes":
        from onnx import numpy_helper

        packed = numpy_helper.from_array(array)
        return packed.DataType.Name(packed.data_type).lower(), dims, packed.raw_data, []
    if array.dtype.kind in "biufc":
        native = array.astype(array.dtype.newbyteorder("="), copy=False)
        return _ONNX_NAMES.get(native.dtype.name, native.dtype.name), dims, native.tobytes(), []
    if not all(isinstance(item, str | bytes) for item in array.flat):
        raise UsageError(f"the feed for {name} must hold numbers or strings.")
    return (
        "string",
        dims,
        b"",
        [item.encode() if isinstance(item, str) else bytes(item) for item in array.flat],
    )
