"""The two ways to get ORT's own profile out of a session that already exists."""

from __future__ import annotations

import functools
import os
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from . import _ort
from ._errors import Error
from ._native import core

_SWITCH_IT_ON = "Set enable_profiling = True on the SessionOptions, and make the session again."
# Each way to run a session, and the position of its RunOptions.
_RUN_METHODS = {"run": 2, "run_with_ort_values": 2, "run_with_iobinding": 1, "run_with_ortvaluevector": 0}
# A session's own profiler records only once.
_ended: weakref.WeakSet[Any] = weakref.WeakSet()


def recorder_for(session: Any, name: str) -> Recorder:
    has_profiler = session.get_session_options().enable_profiling and session not in _ended
    return SessionRecorder(session, name) if has_profiler else RunRecorder(session, name)


class Recorder:
    """From `start` to `stop`, stands in for the session's ways to run, whoever calls them."""

    def __init__(self, session: Any, name: str) -> None:
        self.session = session
        self.name = name
        self.last_run_ns = 0
        self.profile: core.Profile | None = None
        self.failure: Error | None = None
        self._replaced = {
            method: vars(session).get(method) for method in _RUN_METHODS if hasattr(session, method)
        }
        if any(isinstance(getattr(own, "recorder", None), Recorder) for own in self._replaced.values()):
            raise Error("this session is already being profiled.")

    def start(self) -> None:
        for method in self._replaced:
            setattr(self.session, method, self._stand_in(method))

    def stop(self) -> None:
        """A failure is kept for later, so that it cannot hide an exception of the block."""
        for method, own in self._replaced.items():
            if own is None:
                delattr(self.session, method)
            else:
                setattr(self.session, method, own)
        try:
            self.profile = self._finish()
        except Error as error:
            self.failure = error

    def _stand_in(self, method: str) -> Callable[..., Any]:
        original = getattr(self.session, method)

        def run(*arguments: Any, **keywords: Any) -> Any:
            outputs = self._run(original, _RUN_METHODS[method], list(arguments), keywords)
            self.last_run_ns = time.monotonic_ns()
            return outputs

        vars(run)["recorder"] = self
        return run

    def _run(
        self, method: Callable[..., Any], position: int, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        return method(*arguments, **keywords)

    def _finish(self) -> core.Profile | None:
        """None if the session did not run."""
        raise NotImplementedError


class SessionRecorder(Recorder):
    """For a session that was made with profiling on."""

    def start(self) -> None:
        super().start()
        self._start_us = (time.time_ns() - self.session.get_profiling_start_time_ns()) // 1000

    def _finish(self) -> core.Profile | None:
        _ended.add(self.session)
        trace = self.session.end_profiling()
        if not trace:
            raise Error(f"the session's profiling had already been ended. {_SWITCH_IT_ON}")
        try:
            profile = core.read_trace(trace, self.name)
        except Error:
            if self.last_run_ns:
                raise
            return None
        finally:
            Path(trace).unlink(missing_ok=True)
        return profile if profile.warm_up_until(self._start_us) else None


@functools.cache
def _run_profiling() -> core.RunProfiling:
    ort = _ort.load()
    library = _ort.library()
    problem = f"ONNX Runtime {ort.__version__} cannot profile single runs, which came with 1.25"
    if tuple(map(int, ort.__version__.split(".")[:2])) >= (1, 25):
        try:
            if library is None:
                raise Error("this onnxruntime package lacks the library that profiles single runs")
            profiling = core.RunProfiling(library, ort.__version__)
            profiling.disable(ort.RunOptions())
            return profiling
        except (Error, AttributeError) as error:
            problem = str(error)
    raise Error(f"this session's profiling is off, and {problem}. {_SWITCH_IT_ON}")


class RunRecorder(Recorder):
    """For any session. Each run writes a trace of its own, which is merged and removed at once."""

    def __init__(self, session: Any, name: str) -> None:
        super().__init__(session, name)
        self._profiling = _run_profiling()
        self._merger = core.Merger()
        self._has_runs = False
        self._merging = threading.Lock()
        self._borrowing = threading.Lock()

    def _run(
        self, method: Callable[..., Any], position: int, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        given = arguments[position] if position < len(arguments) else keywords.get("run_options")
        options = _ort.load().RunOptions() if given is None else given
        if position < len(arguments):
            arguments[position] = options
        else:
            keywords["run_options"] = options
        with tempfile.TemporaryDirectory(prefix="ortprof-") as folder:
            # The caller's RunOptions cannot be copied, and must not change under another thread's run.
            with nullcontext() if given is None else self._borrowing:
                self._profiling.enable(options, os.path.join(folder, "run"))
                try:
                    outputs = method(*arguments, **keywords)
                finally:
                    self._profiling.disable(options)
            self._collect(folder)
        return outputs

    def _collect(self, folder: str) -> None:
        try:
            for trace in core.trace_files(folder):
                profile = core.read_trace(trace, self.name)
                with self._merging:
                    self._merger.add(profile)
                    self._has_runs = True
        except Error as error:
            self.failure = error

    def _finish(self) -> core.Profile | None:
        with self._merging:
            if not self._has_runs:
                return None
            profile = self._merger.finish()
        profile.join_sources()
        return profile
