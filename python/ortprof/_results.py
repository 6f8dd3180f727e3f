"""What the commands return. The figures are those of the JSON output, which docs/json.md describes."""

from __future__ import annotations

import html
import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._errors import UsageError
from ._keywords import FilePath
from ._native import core
from ._options import fraction_of

if TYPE_CHECKING:
    import pandas
    import pyarrow

    from . import _fields

_TEXT_FORMS = ("text", "json", "csv", "md", "html", "svg")


class Fields(dict[str, Any]):
    """A JSON object whose fields are also attributes: `row.self_us` is `row["self_us"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no field {name}. There are: {', '.join(self)}.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self, *super().__dir__()]


class Result:
    """Each field of the JSON output is an attribute. Times are microseconds."""

    def __init__(self, native: core.Result) -> None:
        self._native = native

    @cached_property
    def _fields(self) -> Fields:
        fields: Fields = json.loads(self._native.json(), object_hook=Fields)
        return fields

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Fields.__getattr__(self._fields, name)

    def __dir__(self) -> list[str]:
        return [*self._fields, *super().__dir__()]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._native,)

    def __repr__(self) -> str:
        notes = [f"note: {core.printable(note.message)}" for note in self._fields.get("notes", [])]
        return "\n".join([self.render().rstrip("\n"), *notes])

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and script apart from the notebook's.
        page = html.escape(self.render("html"))
        return (
            '<iframe title="ortprof" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 720px; border: 0" srcdoc="{page}"></iframe>'
        )

    def render(self, form: str = "text") -> str:
        """The result as text, json, csv, md, html or svg."""
        if form not in _TEXT_FORMS:
            raise UsageError(f"{form} is no form of text. There are: {', '.join(_TEXT_FORMS)}.")
        return self._native.render("txt" if form == "text" else form).decode(errors="replace")

    def save(self, path: FilePath) -> None:
        """Writes a file, as `-o` does: .html, .png, .svg, .csv, .md, .json, .runs.csv or .trace.json."""
        self._native.save(path)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        fields: dict[str, Any] = json.loads(self._native.json())
        return fields

    def to_pandas(self) -> pandas.DataFrame:
        """The main table, with every row."""
        import pandas

        return pandas.DataFrame(self._columns())

    def to_arrow(self) -> pyarrow.Table:
        """The main table, with every row."""
        import pyarrow

        return pyarrow.table(self._columns())

    def _columns(self) -> dict[str, list[Any]]:
        rows = json.loads(self._native.table())
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}


class Report(Result):
    """Where one model, or a set of traces, spends its time."""

    runs: _fields.RunCounts
    latency_us: _fields.Latency
    startup_us: Fields
    by: list[str]
    rows: list[_fields.Row]
    outside_nodes_us: float
    slow_calls_us: float
    slow_calls: list[Fields]
    sessions: list[_fields.Session]
    program: Fields
    generation: Fields

    memory: Fields

    notes: list[_fields.Note]
    findings: list[_fields.Finding]
    ruled_out: list[_fields.Finding]

    @property
    def phases(self) -> list[_fields.RunGroup]:
        return list(self._fields.get("phases", []))

    @property
    def samples(self) -> list[_fields.Sample]:
        return list(self._fields.get("samples", []))

    @cached_property
    def reports(self) -> dict[str, Report]:
        """The report of each session and phase, where there are several."""
        names = [part.name for part in self._fields.get("parts", [])]
        return dict(zip(names, map(Report, self._native.parts()), strict=True))


class Sweep(Result):
    """One model at several input sizes or settings."""

    sweep: list[Fields]
    failures: list[Fields]
    notes: list[_fields.Note]

    @cached_property
    def reports(self) -> dict[str, Report]:
        """The report of each size, under a label such as "batch=4"."""
        return {
            point.size: Report(part) for point, part in zip(self.sweep, self._native.parts(), strict=True)
        }


class Comparison(Result):
    """Side B against side A."""

    verdict: str
    summary: str
    ratio: float | None
    ratio_interval: list[float] | None
    phases: list[Fields]
    rows: list[_fields.ChangedRow]
    outputs: list[_fields.Output]
    accuracy: list[Fields]
    non_finite: list[Fields]
    findings: list[_fields.Finding]
    notes: list[_fields.Note]

    @cached_property
    def reports(self) -> tuple[Report, Report]:
        """The reports of A and B."""
        a, b = self._native.parts()
        return Report(a), Report(b)

    def is_slower_by(self, fraction: float | str) -> bool:
        """Whether B is more than `fraction` slower beyond noise, which is when `--fail-if-slower` trips."""
        return self._native.is_slower_by(fraction_of("fraction", fraction))

    def is_larger_by(self, fraction: float | str) -> bool:
        """Whether B's peak memory is more than `fraction` larger, which is when `--fail-if-larger` trips."""
        return self._native.is_larger_by(fraction_of("fraction", fraction))


class Optimization(Result):
    """The rewrites that were tried, and the winner."""

    summary: str
    best: Fields | None
    candidates: list[Fields]
    written: str | None
    notes: list[_fields.Note]


class Tuning(Result):
    """The settings that were tried, and the winner."""

    summary: str
    baseline: Fields
    best: Fields
    trials: list[_fields.Trial]
    notes: list[_fields.Note]


class Runtimes(Result):
    """The builds of ONNX Runtime that were found, with the default first."""

    runtimes: list[Fields]
