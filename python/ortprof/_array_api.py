"""The profiling functions of onnx-array-api. docs/onnx-array-api.md lists the differences."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import _ort
from ._errors import UsageError
from ._events import holds_integers, read_table, spread
from ._keywords import Feeds, Model
from ._native import core
from ._scratch import Scratch, path_or_bytes

if TYPE_CHECKING:
    from pandas import DataFrame

_NODE_EVENTS = ("kernel_time", "fence_before", "fence_after")
_JOIN_KEYS = ["args_op_name", "args_output_type_shape", "args_input_type_shape", "args_provider"]


def ort_profile(
    filename_or_bytes: Model,
    feeds: Feeds,
    sess_options: Any = None,
    disable_optimization: bool = False,
    repeat: int = 10,
    as_df: bool = True,
    providers: list[Any] | None = None,
    first_it_out: bool = False,
    agg: bool = False,
    agg_op_name: bool = False,
    **kwargs: Any,
) -> DataFrame | list[dict[str, Any]]:
    """Runs a model `repeat` times in this process, under ORT's profiler, and returns a row for each event.

    `feeds` holds arrays or OrtValues. `providers` is the CPU by default, and `kwargs` go to the
    InferenceSession. The rows are a DataFrame, or dicts with `as_df=False`. For `first_it_out`,
    `agg` and `agg_op_name`, see `post_process_df_profile`.
    """
    ort = _ort.load()
    native_value = ort.capi._pybind_state.OrtValue
    inputs = {
        name: ort.OrtValue(value) if isinstance(value, native_value) else value
        for name, value in feeds.items()
    }
    with Scratch() as scratch:
        settings = {"enable_profiling": True, "profile_file_prefix": str(scratch.folder() / "trace")}
        if disable_optimization:
            settings["graph_optimization_level"] = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        with _changed(sess_options or ort.SessionOptions(), settings) as options:
            if providers is None and not getattr(options, "has_providers", bool)():
                providers = ["CPUExecutionProvider"]
            session = ort.InferenceSession(path_or_bytes(filename_or_bytes), options, providers, **kwargs)
        stay_on_device = inputs and all(isinstance(value, ort.OrtValue) for value in inputs.values())
        for _ in range(repeat):
            (session.run_with_ort_values if stay_on_device else session.run)(None, inputs)
        table = read_table(session.end_profiling())
    if not as_df:
        columns = _columns(table, None)
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [
            {name: cell for name, cell in zip(columns, row, strict=True) if cell is not None} for row in rows
        ]

    import pandas

    frame = pandas.DataFrame(_columns(table, float("nan")))
    return _aggregate(frame, first_it_out, agg_op_name) if agg else frame


def post_process_df_profile(
    df: DataFrame, first_it_out: bool = False, agg: bool = False, agg_op_name: bool = True
) -> DataFrame:
    """Adds `event_name` and `iteration` to a copy of a frame of events.

    With `agg`, it sums `dur` by category, node index, operator, provider and event name instead.
    `agg_op_name` leaves out the node index. `first_it_out` adds a level `it==0`, which is 1 for the
    first run and all before it.
    """
    _require(df, ["cat", "name", "dur"])
    frame = df.assign(event_name=df["name"].astype(str).map(_event_name), iteration=_iterations(df))
    return _aggregate(frame, first_it_out, agg_op_name) if agg else frame


def merge_ort_profile(
    prof1: DataFrame,
    prof2: DataFrame,
    suffixes: tuple[str, str] = ("base", "opti"),
    by_column: str | None = None,
) -> tuple[DataFrame, DataFrame]:
    """Lines up two frames from `ort_profile`, with `dur` and `count` under each suffix.

    The first result joins them on operator, shapes, provider and `idx`, the occurrence within a run.
    The second sums that by a label such as `[=CPU]Add(f-1x4,f-4)->f-1x4`. There, `-` marks what only
    `prof1` has, `+` what only `prof2` has, and the value of `by_column` follows in brackets.
    """
    if suffixes[0] == suffixes[1]:
        raise UsageError("the two suffixes must differ.")
    keys = [*_JOIN_KEYS, "idx"]
    sums = [name + suffix for name in ("dur", "count") for suffix in suffixes]
    carried = None if by_column in [*keys, *sums] else by_column
    sides = (_sum_occurrences(frame, carried) for frame in (prof1, prof2))
    joined = next(sides).merge(next(sides), how="outer", on=keys, suffixes=suffixes, sort=True)
    if carried:
        joined[carried] = joined.pop(carried + suffixes[0]).combine_first(joined.pop(carried + suffixes[1]))

    def label(row: dict[str, Any], lacks_first: bool, lacks_second: bool) -> str:
        op, outputs, inputs, provider = (row[key] for key in _JOIN_KEYS)
        side = "+" if lacks_first else "-" if lacks_second else "="
        extra = "" if by_column is None else f"[{row[by_column]}]"
        return f"[{side}{provider[:3]}]{op}({_label_shapes(inputs)})->{_label_shapes(outputs)}{extra}"

    labels = list(map(label, joined.to_dict("records"), *(joined[name].isna() for name in sums[:2])))
    return joined, joined.assign(label=labels).groupby("label")[sums].sum()


@contextmanager
def _changed(options: Any, settings: dict[str, Any]) -> Iterator[Any]:
    """SessionOptions cannot be copied, but a session takes a copy of its own."""
    before = {name: getattr(options, name) for name in settings}
    try:
        for name, value in settings.items():
            setattr(options, name, value)
        yield options
    finally:
        for name, value in before.items():
            setattr(options, name, value)


def _event_name(name: str) -> str:
    return next((event for event in _NODE_EVENTS if name.endswith("_" + event)), name)


def _columns(table: core.EventTable, absent: Any) -> dict[str, Any]:
    """The fields as a JSON parser would give them, in the order of the file."""
    columns: dict[str, Any] = {}
    for column in table.columns:
        if column.name in ("pid", "tid") and holds_integers(column):
            columns[column.name] = column.integers[column.codes]
        else:
            values = [
                json.loads(text) if nested else text
                for text, nested in zip(column.values, column.is_json, strict=True)
            ]
            columns[column.name] = spread(values, column.codes, absent)
        if column.name == "tid":
            columns |= {"dur": table.duration_us, "ts": table.start_us}
    names = next(column for column in table.columns if column.name == "name")
    kinds = [_event_name(name) for name in names.values]
    nodes = [
        absent if kind == name else name[: -len(kind) - 1]
        for name, kind in zip(names.values, kinds, strict=True)
    ]
    return columns | {
        "op_name": spread(nodes, names.codes, absent),
        "event_name": spread(kinds, names.codes, absent),
        "iteration": table.runs.astype("int64"),
    }


def _require(frame: DataFrame, names: list[str]) -> None:
    if missing := [name for name in names if name not in frame.columns]:
        raise UsageError(f"this is no frame of events: it lacks the column {missing[0]}.")


def _iterations(frame: DataFrame) -> Any:
    import numpy as np

    if "iteration" in frame and not (frame["name"] == "model_run").any():
        return frame["iteration"]  # a selection of rows, which no longer shows its runs
    _require(frame, ["ts", "tid"])
    fields = frame[["cat", "name"]].astype(object).fillna("").astype(str)
    labels = fields.groupby(["cat", "name"], sort=False).ngroup()
    columns = (
        labels,
        frame["tid"].factorize(use_na_sentinel=False)[0],
        frame["ts"].fillna(0),
        frame["dur"].fillna(0),
    )
    distinct = list(fields.drop_duplicates().itertuples(index=False, name=None))
    return np.array(core.number_runs(distinct, *(np.array(column, np.int64) for column in columns)), np.int64)


def _aggregate(frame: DataFrame, first_it_out: bool, agg_op_name: bool) -> DataFrame:
    keys = [
        "cat",
        *([] if agg_op_name else ["args_node_index"]),
        "args_op_name",
        "args_provider",
        "event_name",
    ]
    levels = frame.reindex(columns=keys).astype(object).fillna("")
    if first_it_out:
        levels.insert(0, "it==0", (frame["iteration"] <= 0).astype(int))
    return levels.assign(dur=frame["dur"].fillna(0)).groupby(list(levels.columns)).sum()


def _sum_occurrences(frame: DataFrame, carried: str | None) -> DataFrame:
    _require(frame, ["cat", "name", "dur", *([carried] if carried else [])])
    frame = post_process_df_profile(frame)
    nodes = frame[(frame["cat"] == "Node") & (frame["event_name"] == "kernel_time")]
    calls = nodes.reindex(columns=_JOIN_KEYS).astype(object).fillna("").astype(str)
    calls["idx"] = calls.assign(iteration=nodes["iteration"]).groupby([*_JOIN_KEYS, "iteration"]).cumcount()
    calls["dur"] = nodes["dur"]
    totals = {"dur": ("dur", "sum"), "count": ("dur", "size")}
    if carried:
        calls["carried"] = nodes[carried]
        totals[carried] = ("carried", "first")
    return calls.groupby([*_JOIN_KEYS, "idx"], as_index=False).agg(**totals)


def _label_shapes(text: str) -> str:
    """From "[{'float': [1, 4]}, {'int64': [2]}]" to "f-1x4,int64-2"."""
    tensors = [tensor for entry in json.loads(text.replace("'", '"') or "[]") for tensor in entry.items()]
    return ",".join(
        f"{'f' if kind == 'float' else kind}-{'x'.join(map(str, sizes))}" for kind, sizes in tensors
    )
