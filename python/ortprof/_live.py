"""Profiles a session, or a model that holds sessions, while the caller's own code runs it."""

from __future__ import annotations

import os
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from ._errors import Error, UsageError
from ._keywords import ReportOptions
from ._native import core
from ._options import make_command
from ._recorders import Recorder, recorder_for
from ._results import Report
from ._scratch import Scratch
from ._signatures import keywords

if TYPE_CHECKING:
    from typing_extensions import Unpack


def profile(target: Any) -> Live:
    """Profiles an InferenceSession or an Optimum ORTModel for the length of a `with` block.

    On the CPU, the end of the block replays a sample of the inputs under probes. On a device, the session must
    have been made with profiling on, unless ONNX Runtime is 1.25 or later.
    """
    return Live(target)


class Live:
    """Passes calls and attributes on to its target. After the `with` block, it has the figures."""

    _target: Any
    _recorders: dict[str, Recorder]
    _recording: ExitStack | None

    def __init__(self, target: Any) -> None:
        if not _sessions_of(target):
            raise TypeError(f"profile takes an InferenceSession or an ORTModel, not {type(target).__name__}.")
        vars(self).update(_target=target, _recorders={}, _recording=None)

    def __enter__(self) -> Live:
        recorders = {
            part: recorder_for(session, _name_of(session))
            for part, session in _sessions_of(self._target).items()
        }
        with ExitStack() as recording:
            for recorder in recorders.values():
                recorder.start()
                recording.callback(recorder.stop)
            vars(self).update(_recorders=recorders, _recording=recording.pop_all())
        return self

    def __exit__(self, *exception: object) -> None:
        if self._recording is not None:
            self._recording.close()
        vars(self).update(_recording=None)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._target(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name == "_target":
            raise AttributeError(name)
        return getattr(self._target, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._target, name, value)

    @keywords(ReportOptions)
    def report(self, part: str | None = None, **options: Unpack[ReportOptions]) -> Report:
        """The report of the block's runs, with the options of `ortprof.report`.

        A model with several sessions has rows for each, unless `part` names one, such as "encoder".
        """
        merger = core.Merger()
        for name, recorded, _ in self._recorded(part):
            if len(self._recorders) > 1:
                merger.add_session(recorded, name)
            else:
                merger.add(recorded)
        with Scratch() as scratch:
            return Report(make_command("report", options, scratch).report(merger.finish()))

    def records(self, part: str | None = None) -> list[tuple[str, str, float]]:
        """(name, op, seconds) for each call of a node in the last run, and then each device kernel.

        A node's time leaves out that of the nodes within it.
        """
        _, last, _ = max(self._recorded(part), key=lambda entry: entry[2])
        return last.last_run_records()

    def _recorded(self, part: str | None) -> list[tuple[str, core.Profile, int]]:
        """The name and profile of each session that ran, and when it last did."""
        if self._recording is not None or not self._recorders:
            raise Error("the figures are ready only after the block `with ortprof.profile(...) as live:`.")
        if part is not None and part not in self._recorders:
            raise UsageError(f"there is no part {part}. There are: {', '.join(self._recorders)}.")
        recorders = self._recorders if part is None else {part: self._recorders[part]}
        for recorder in recorders.values():
            if recorder.failure:
                raise recorder.failure
        if found := [
            (name, each.profile, each.last_run_ns) for name, each in recorders.items() if each.profile
        ]:
            return found
        raise Error("the session completed no run within the `with` block.")


def _sessions_of(target: Any, name: str = "model") -> dict[str, Any]:
    """Optimum keeps a session as `session`, once as `model`, and those of larger models in `parts`."""
    if hasattr(target, "end_profiling") and hasattr(target, "get_session_options"):
        return {name: target}
    held = getattr(target, "__dict__", {})
    if parts := held.get("parts"):
        sessions: dict[str, Any] = {}
        for key, value in held.items():
            if any(value is part for part in parts):
                found = _sessions_of(value, key)
                sessions |= {
                    key: session for key, session in found.items() if session not in sessions.values()
                }
        return sessions
    inner = held.get("session", held.get("model"))
    return {} if inner is None else _sessions_of(inner, name)


def _name_of(session: Any) -> str:
    return os.fsdecode(getattr(session, "_model_path", None) or "the session")
