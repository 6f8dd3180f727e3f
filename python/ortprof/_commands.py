"""One function for each command."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _ort
from ._errors import UsageError
from ._merging import Trace, flatten, merge
from ._options import as_one_word, parse
from ._results import Comparison, Report, Runtimes, Sweep, Tuning
from ._scratch import Feeds, Model, Scratch

if TYPE_CHECKING:
    from concurrent.futures import Executor


def run(model: Model, feeds: Feeds | None = None, **options: Any) -> Report | Sweep:
    """Measures a model and profiles it, as `ortprof run` does.

    `feeds` maps input names to arrays. Inputs that it leaves out come from the graph. Each option is
    the command line's: `threads=2`, `dim={"batch": 4}`, `by="node"`. A list of sizes gives a Sweep.
    """
    with Scratch() as scratch:
        result = parse("run", [scratch.model(model)], _for_running(options, feeds, scratch)).execute()
    return Sweep(result) if result.kind == "Sweep" else Report(result)


def report(*traces: Trace | Iterable[Trace], executor: Executor | None = None, **options: Any) -> Report:
    """Analyses traces, folders of traces and saved profiles, as `ortprof report` does.

    Reports count as traces, so this also merges them, or groups one in another way. With an
    `executor`, each file is read by one of its workers, and the result is the same.
    """
    parts = flatten(traces)
    names = [part if isinstance(part, str) else "a report" for part in parts]
    with Scratch() as scratch:
        command = parse("report", names, scratch.options(options))
        if executor is None and names == parts:
            return Report(command.execute())
        return Report(command.report(merge(parts, executor)))


def diff(*sides: Model | Report, feeds: Feeds | None = None, **options: Any) -> Comparison:
    """Compares side B with side A, as `ortprof diff` does.

    A side is a model, a trace, a saved profile or a Report. With one model, both sides use it. The
    options `a` and `b` hold options for one side only: `diff(model, a={"threads": 1}, b="--threads 2")`.
    """
    if not sides:
        sides = tuple(options.pop(side) for side in "ab" if side in options)
    with Scratch() as scratch:
        files = ["a report" if isinstance(side, Report) else scratch.model(side) for side in sides]
        reports = [side._native if isinstance(side, Report) else None for side in sides]
        for side in "ab":
            if isinstance(own := options.get(side), Mapping):
                options[side] = as_one_word(scratch.options(own)) or None
            elif isinstance(own, list | tuple):
                raise UsageError(f"{side} takes a dict of options, or one string of flags.")
        command = parse("diff", files, _for_running(options, feeds, scratch))
        return Comparison(command.diff(reports) if any(reports) else command.execute())


def tune(model: Model, feeds: Feeds | None = None, **options: Any) -> Tuning:
    """Searches the session settings for the fastest, as `ortprof tune` does.

    The options given are the baseline. Ctrl-C during the search returns the best so far.
    """
    with Scratch() as scratch:
        return Tuning(parse("tune", [scratch.model(model)], _for_running(options, feeds, scratch)).execute())


def runtimes(**options: Any) -> Runtimes:
    """Lists the builds of ONNX Runtime that are found, as `ortprof runtimes` does."""
    return Runtimes(parse("runtimes", [], options).execute())


def _for_running(options: Mapping[str, Any], feeds: Feeds | None, scratch: Scratch) -> dict[str, Any]:
    ready = scratch.options({**options, "feeds": feeds})
    if not ready.get("runtime") and not os.environ.get("ORTPROF_RUNTIME"):
        ready["runtime"] = _ort.library()
    return ready
