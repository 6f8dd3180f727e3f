"""A trace as columns."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from ._errors import TraceWarning
from ._keywords import FilePath
from ._native import core

if TYPE_CHECKING:
    import pandas
    import pyarrow
    from numpy.typing import NDArray

_ALWAYS_TEXT = {"cat", "ph", "name", "args_op_name", "args_provider", "args_parent_name"}


def events(trace: FilePath) -> Events:
    """Reads a trace into a row for each event. It may be compressed, cut off or damaged."""
    return Events(read_table(trace))


def read_table(trace: FilePath) -> core.EventTable:
    table = core.EventTable(trace)
    for note in table.notes:
        warnings.warn(note.message, TraceWarning, stacklevel=3)
    return table


def holds_integers(column: core.EventColumn) -> bool:
    return len(column.integers) > 0 and column.name not in _ALWAYS_TEXT


def spread(values: list[Any], codes: NDArray[Any], absent: Any = None) -> NDArray[Any]:
    """The value of each code, as an array of objects. A code of -1 gives `absent`."""
    import numpy as np

    cells: NDArray[Any] = np.fromiter([*values, absent], object, len(values) + 1)[codes]
    return cells


class Events:
    """The columns `run`, `ts`, `dur`, `cat`, `pid`, `tid`, `ph`, `name`, and `args_KEY` for each arg.

    `run` counts from 0, and is -1 outside any run. Whole numbers are integers, also where ORT
    writes them as strings. Shapes and thread statistics are JSON text.
    """

    def __init__(self, table: core.EventTable) -> None:
        self._numbers: dict[str, NDArray[Any]] = {
            "run": table.runs,
            "ts": table.start_us,
            "dur": table.duration_us,
        }
        self._coded = {column.name: column for column in table.columns}

    @property
    def columns(self) -> list[str]:
        return [*self._numbers, *self._coded]

    def __len__(self) -> int:
        return len(self._numbers["ts"])

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> NDArray[Any]:
        """One column. Where an event may lack the field, it is an array of objects with None there."""
        if name in self._numbers:
            return self._numbers[name]
        column = self._coded[name]
        if not holds_integers(column):
            return spread(column.values, column.codes)
        if column.codes.min() >= 0:
            return column.integers[column.codes]
        return spread(column.integers.tolist(), column.codes)

    def __repr__(self) -> str:
        return f"<{len(self):,} events with {', '.join(self.columns)}>"

    def to_dict(self) -> dict[str, list[Any]]:
        """A list for each column."""
        return {name: self[name].tolist() for name in self.columns}

    def to_pandas(self) -> pandas.DataFrame:
        """Text is categorical, and integers that some events lack are nullable."""
        import pandas

        def convert(column: core.EventColumn) -> Any:
            if not holds_integers(column):
                return pandas.Categorical.from_codes(column.codes.copy(), column.values)
            numbers, absent = column.integers[column.codes], column.codes < 0
            return pandas.arrays.IntegerArray(numbers, absent) if absent.any() else numbers

        numbers = {name: values.copy() for name, values in self._numbers.items()}
        return pandas.DataFrame(numbers | {name: convert(c) for name, c in self._coded.items()}, copy=False)

    def to_arrow(self) -> pyarrow.Table:
        """Text is dictionary-encoded."""
        import pyarrow

        def convert(column: core.EventColumn) -> Any:
            absent = column.codes < 0
            if holds_integers(column):
                return pyarrow.array(column.integers[column.codes], mask=absent)
            return pyarrow.DictionaryArray.from_arrays(
                pyarrow.array(column.codes, mask=absent), pyarrow.array(column.values, pyarrow.large_string())
            )

        return pyarrow.table(self._numbers | {name: convert(column) for name, column in self._coded.items()})
