"""The keywords of each function. Each takes a Python value, or the text that the command line does."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, runtime_checkable


@runtime_checkable
class Message(Protocol):
    """A ModelProto or a TensorProto."""

    def SerializeToString(self) -> bytes: ...


FilePath: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = FilePath | bytes | bytearray | memoryview | Message
Command: TypeAlias = Sequence[FilePath]
Feeds: TypeAlias = Mapping[str, Any]
_Paths: TypeAlias = FilePath | Sequence[FilePath]
_Texts: TypeAlias = str | Sequence[str]
_Sizes: TypeAlias = int | Sequence[int] | str
_Shapes: TypeAlias = Sequence[int] | Sequence[Sequence[int]] | _Texts
_Provider: TypeAlias = str | tuple[str, Mapping[str, Any]]


class OutputOptions(TypedDict, total=False):
    output: _Paths | None
    title: str | None


class ViewOptions(OutputOptions, total=False):
    by: _Texts | None
    depth: int | None
    top: int | None
    sort: Literal["time", "self", "calls", "nodes", "memory", "name"] | None
    filter: str | None


class RuntimeOptions(TypedDict, total=False):
    runtime: FilePath | None
    plugin: _Paths | None


class SessionOptions(TypedDict, total=False):
    threads: _Sizes | None
    provider: Mapping[str, Mapping[str, Any]] | Sequence[_Provider] | str | None
    opt_level: Literal["none", "basic", "extended", "layout", "all"] | None
    config: Mapping[str, Any] | _Texts | None
    parallel: int | None
    arena: bool | None
    memory_pattern: bool | None
    fix_dim: Mapping[str, int] | _Texts | None
    op_library: _Paths | None
    replace: Mapping[FilePath, FilePath] | _Texts | None


class ModelOptions(SessionOptions, RuntimeOptions, total=False):
    dim: Mapping[str, _Sizes] | _Texts | None
    shape: Mapping[str, _Shapes] | _Shapes | None
    input: Mapping[str, _Paths] | _Paths | None
    value: Mapping[str, float | Sequence[float] | str] | _Texts | None
    seed: int | None
    prompt: _Sizes | None
    generate: int | None
    warmup: int | None
    concurrency: _Sizes | None
    rate: float | None
    io_binding: bool | None
    timeout: float | None
    verbose: bool | None


class TimingOptions(ModelOptions, total=False):
    runs: int | None
    time: float | None
    method: Literal["auto", "probe", "ort", "none"] | None


class SelectionOptions(TypedDict, total=False):
    run: int | slice | range | str | None
    session: str | None


class RecordOptions(SessionOptions, ViewOptions, total=False):
    keep: FilePath | None
    session: str | None
    method: Literal["auto", "probe", "ort", "none"] | None


class RunOptions(TimingOptions, ViewOptions, total=False):
    session: str | None
    roofline: bool | None
    verify: bool | None
    save_optimized: FilePath | None
    save_trace: FilePath | None


class ReportOptions(SelectionOptions, ViewOptions, total=False):
    warmup: int | None
    model: Model | None


class SideOptions(TimingOptions, total=False):
    model: Model | None
    feeds: Feeds | Iterable[Feeds] | None
    label: str | None


class DiffOptions(TimingOptions, SelectionOptions, ViewOptions, total=False):
    a: SideOptions | Model | None
    b: SideOptions | Model | None
    model: Model | None
    command: Command | None
    label_a: str | None
    label_b: str | None
    threshold: float | str | None
    accuracy: bool | None


class TuneOptions(ModelOptions, OutputOptions, total=False):
    command: Command | None
    session: str | None
    budget: float | None
    goal: Literal["latency", "p99", "throughput", "cpu", "memory"] | None
    keep: _Texts | None
    tolerance: float | None


class OptimizeOptions(ModelOptions, OutputOptions, total=False):
    session: str | None
    max_error: float | str | None
    metric: Callable[[Any, Any], float] | None
    budget: float | None


class RuntimesOptions(RuntimeOptions, OutputOptions, total=False):
    pass


ALL_KEYWORDS = {
    name
    for options in (RunOptions, ReportOptions, DiffOptions, TuneOptions, OptimizeOptions)
    for name in options.__annotations__
}
