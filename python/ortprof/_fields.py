"""The fields that editors and type checkers know. docs/json.md gives their meaning, and the rarer ones."""

from typing import Literal

from ._results import Fields


class RunCounts(Fields):
    complete: int
    warmup: int
    counted: int
    incomplete: int


class Latency(Fields):
    mean: float
    median: float
    p90: float
    p95: float
    p99: float
    p999: float
    min: float
    max: float
    stddev: float


class Keys(Fields):
    """A row has those that it is grouped by."""

    op: str
    node: str
    provider: str
    shape: str
    module: str
    kernel: str
    session: str
    phase: str
    sample: str


class Row(Keys):
    nodes: int
    calls_per_run: float
    self_us: float
    typical_us: float
    median_us: float
    share: float


class ChangedRow(Keys):
    a_us: float
    b_us: float
    change_us: float
    status: Literal["same", "faster", "slower", "added", "removed"]
    p_value: float | None


class RunGroup(Fields):
    name: str
    runs: int
    total_us: float
    share: float
    latency_us: Latency


class Session(RunGroup):
    providers: list[str]
    created: int
    start_us: float
    distinct_shapes: int


class Sample(Fields):
    sample: str
    shapes: list[str]
    elements: float
    runs: int
    latency_us: float


class Output(Fields):
    name: str
    error: float | None
    max_abs_error: float
    cosine: float


class Trial(Fields):
    change: str
    flags: list[str]
    status: str
    speedup: float | None
    error: float | None


class Note(Fields):
    code: str
    message: str


class Finding(Note):
    nodes: list[str]
    remedy: str
    flags: str
    python: str
