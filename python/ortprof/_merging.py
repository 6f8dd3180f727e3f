"""Reads files apart, here or on an executor's workers, and merges them in order."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from ._errors import Error
from ._keywords import FilePath
from ._native import core
from ._results import Report

if TYPE_CHECKING:
    from concurrent.futures import Executor

Trace: TypeAlias = FilePath | Report


def flatten(traces: Iterable[Trace | Iterable[Trace]]) -> list[str | Report]:
    parts: list[str | Report] = []
    for trace in traces:
        if isinstance(trace, str | os.PathLike | Report):
            parts.append(trace if isinstance(trace, Report) else os.fsdecode(trace))
        elif isinstance(trace, Iterable) and not isinstance(trace, bytes | dict):
            parts += flatten(trace)
        else:
            raise TypeError(f"a trace is a path or a Report, not {type(trace).__name__}.")
    return parts


def merge(parts: list[str | Report], executor: Executor | None) -> core.Profile:
    files = [[] if isinstance(part, Report) else _files_in(part) for part in parts]
    # A worker may have another working folder.
    tasks = [
        (os.path.abspath(file), file, file != part)
        for part, own in zip(parts, files, strict=True)
        for file in own
    ]
    outcomes = (executor.map if executor else map)(_read, tasks)
    merger = core.Merger()
    for part, own in zip(parts, files, strict=True):
        for outcome in (
            [part._native.profile()] if isinstance(part, Report) else (next(outcomes) for _ in own)
        ):
            if isinstance(outcome, str):
                merger.skip(outcome)
            else:
                merger.add_file(outcome)
    return merger.finish()


def _files_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    return [os.path.join(path, file.name) for file in core.traces_in_folder(path)]


def _read(task: tuple[str, str, bool]) -> core.Profile | str:
    path, name, may_skip = task
    try:
        return core.read_trace(path, name)
    except Error as error:
        if may_skip:
            return str(error)
        raise
