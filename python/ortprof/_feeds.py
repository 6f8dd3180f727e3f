"""Turns arrays into the parts of the library's tensors, and back."""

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


def to_arrays(parts: list[tuple[str, str, list[int], bytes, list[str]]]) -> dict[str, Any]:
    """Each output by its name. A sequence or a map becomes a list of arrays."""
    import numpy as np

    numpy_names = {onnx_name: name for name, onnx_name in _ONNX_NAMES.items()}
    outputs: dict[str, list[Any]] = {}
    for name, kind, dims, data, strings in parts:
        flat = (
            np.array(strings, object)
            if kind == "string"
            else np.frombuffer(data, numpy_names.get(kind, kind)).copy()
        )
        outputs.setdefault(name, []).append(flat.reshape(dims))
    return {name: arrays[0] if len(arrays) == 1 else arrays for name, arrays in outputs.items()}
