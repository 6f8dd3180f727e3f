"""The ways to time the nodes of a session that already exists: a replay, and two ways into ORT's own profiler."""

from __future__ import annotations

import functools
import os
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from . import _hook, _ort
from ._errors import Error
from ._native import core
from ._scratch import Scratch

_SWITCH_IT_ON = "Set enable_profiling = True on the SessionOptions, and make the session again."
# Each way to run a native session, and the position of its RunOptions.
_RUN_METHODS = {"run": 2, "run_with_ort_values": 2, "run_with_iobinding": 1, "run_with_ortvaluevector": 0}
# ORT cannot list a session's config entries. These are the ones that change how fast its nodes are.
_CONFIG_KEYS = (
    "session.disable_prepacking",
    "session.disable_quant_qdq",
    "session.set_denormal_as_zero",
    "session.dynamic_block_base",
    "session.force_spinning_stop",
    "session.intra_op.allow_spinning",
    "session.intra_op_thread_affinities",
    "session.qdqisint8allowed",
    "session.x64quantprecision",
    "session.enable_quant_qdq_cleanup",
    "session.qdq_matmulnbits_accuracy_level",
    "optimization.disable_specified_optimizers",
    "optimization.enable_gelu_approximation",
)
# A session's own profiler records only once.
_ended: weakref.WeakSet[Any] = weakref.WeakSet()


def recorder_for(session: Any, name: str) -> Recorder:
    is_on_cpu = set(session.get_providers()) <= {"CPUExecutionProvider", "AzureExecutionProvider"}
    return ReplayRecorder(session, name) if is_on_cpu and _ort.library() else _profiler_for(session, name)


def _profiler_for(session: Any, name: str) -> Recorder:
    has_profiler = session.get_session_options().enable_profiling and session not in _ended
    return SessionRecorder(session, name) if has_profiler else RunRecorder(session, name)


class _Hooks:
    """Stands in for the methods of ORT's native session class, while any session is recorded.

    Every Python-level `run` ends up there, even one that was bound before the recording began.
    """

    def __init__(self) -> None:
        self._recorders: dict[int, Recorder] = {}
        self._originals: dict[str, Any] = {}
        self._lock = threading.Lock()

    def add(self, native: Any, recorder: Recorder) -> None:
        with self._lock:
            if id(native) in self._recorders:
                raise Error("this session is already being profiled.")
            if not self._recorders:
                own = vars(type(native))
                self._originals = {method: own[method] for method in _RUN_METHODS if method in own}
                for method, original in self._originals.items():
                    setattr(type(native), method, self._stand_in(original, _RUN_METHODS[method]))
            self._recorders[id(native)] = recorder

    def remove(self, native: Any) -> None:
        with self._lock:
            del self._recorders[id(native)]
            if not self._recorders:
                for method, original in self._originals.items():
                    setattr(type(native), method, original)

    def _stand_in(self, original: Any, position: int) -> Callable[..., Any]:
        def run(native: Any, *arguments: Any) -> Any:
            method = original.__get__(native)
            recorder = self._recorders.get(id(native))
            return (
                method(*arguments) if recorder is None else recorder.record(method, position, list(arguments))
            )

        return run


_hooks = _Hooks()


class Recorder:
    """From `start` to `stop`, sees each run of a session, whoever makes it."""

    def __init__(self, session: Any, name: str) -> None:
        self.session = session
        self.name = name
        self.last_run_ns = 0
        self.profile: core.Profile | None = None
        self.failure: Error | None = None
        self._native = session._sess
        self._idle = threading.Condition()
        self._is_recording = True
        self._in_flight = 0

    def start(self) -> None:
        _hooks.add(self._native, self)
        self._prepare()

    def stop(self) -> None:
        """A failure is kept for later, so that it cannot hide an exception of the block."""
        _hooks.remove(self._native)
        with self._idle:
            self._is_recording = False
            self._idle.wait_for(lambda: self._in_flight == 0)
        try:
            self.profile = self._finish()
            if self.session._sess is not self._native:
                raise Error(
                    "the session changed its providers within the block, so its later runs were not seen. Profile it after that."
                )
        except Error as error:
            self.failure = error

    def record(self, method: Callable[..., Any], position: int, arguments: list[Any]) -> Any:
        """Makes one run. Its RunOptions are at `position`."""
        with self._idle:
            is_recording = self._is_recording
            self._in_flight += is_recording
        if not is_recording:
            return method(*arguments)
        try:
            outputs = self._run(method, position, arguments)
            self.last_run_ns = time.monotonic_ns()
            return outputs
        finally:
            with self._idle:
                self._in_flight -= 1
                self._idle.notify_all()

    def _prepare(self) -> None:
        raise NotImplementedError

    def _run(self, method: Callable[..., Any], position: int, arguments: list[Any]) -> Any:
        return method(*arguments)

    def _finish(self) -> core.Profile | None:
        """None if the session did not run."""
        raise NotImplementedError


class SessionRecorder(Recorder):
    """For a session that was made with profiling on."""

    def _prepare(self) -> None:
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

    def _prepare(self) -> None:
        self._scratch = Scratch()
        self._folder = self._scratch.folder()

    def _run(self, method: Callable[..., Any], position: int, arguments: list[Any]) -> Any:
        given = arguments[position] if position < len(arguments) else None
        options = _ort.load().RunOptions() if given is None else given
        arguments[position : position + 1] = [options]
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            # The caller's RunOptions cannot be copied, and must not change under another thread's run.
            with nullcontext() if given is None else self._borrowing:
                self._profiling.enable(options, os.path.join(folder, "run"))
                try:
                    outputs = method(*arguments)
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
        self._scratch.close()
        with self._merging:
            if not self._has_runs:
                return None
            profile = self._merger.finish()
        profile.join_sources()
        return profile


class ReplayRecorder(Recorder):
    """Logs the runs as `ortprof record` does, and replays a sample of them under probes.

    ORT's profiler stands by for a session that only runs through IO bindings, or that cannot be replayed.
    """

    def __init__(self, session: Any, name: str) -> None:
        super().__init__(session, name)
        self._profiler: Recorder | Error
        try:
            self._profiler = _profiler_for(session, name)
        except Error as error:
            self._profiler = error
        self._last_call: tuple[Callable[..., Any], int, list[Any]] | None = None

    def _prepare(self) -> None:
        self._folders = [core.RecordingFolder()]
        self._library = _hook.Library(str(core.hook_library()), str(self._folders[0].path))
        options = self.session.get_session_options()
        calls: _hook.Calls = []
        for key in _CONFIG_KEYS:
            with suppress(RuntimeError):
                calls.append(("add_session_config_entry", (key, options.get_session_config_entry(key))))
        sizes = {
            f"size:{each.name}:{axis}": str(size)
            for each in self.session.get_inputs()
            for axis, size in enumerate(each.shape)
            if isinstance(size, int)
        }
        facts = self._library.plan(_hook.facts_of_options(options, calls) | sizes, self.session)
        now_ns = time.monotonic_ns()
        self._watched = self._library.watch(facts, self.session, now_ns, now_ns)
        if isinstance(self._profiler, Recorder):
            self._profiler._prepare()

    def _run(self, method: Callable[..., Any], position: int, arguments: list[Any]) -> Any:
        feeds = next((each for each in arguments if isinstance(each, dict)), None)
        profiler = self._profiler if feeds is None and self._last_call is None else None
        start_ns = time.monotonic_ns()
        outputs = (
            profiler._run(method, position, arguments)
            if isinstance(profiler, Recorder)
            else method(*arguments)
        )
        end_ns = time.monotonic_ns()
        if self._watched:
            with suppress(Exception):
                self._watched.log(start_ns, end_ns, {"": None} if feeds is None else feeds)
        if feeds is not None:
            self._last_call = method, position, arguments
        return outputs

    def _finish(self) -> core.Profile | None:
        self._library.close()
        profiler, profile = self._profiler, None
        try:
            profile = self._folders.pop().replay() if self._last_call else None
            if profile is None and self._last_call and isinstance(profiler, RunRecorder):
                for _ in range(3):
                    profiler._run(*self._last_call)
        finally:
            self._folders.clear()
            self._last_call = None
            if isinstance(profiler, Recorder):
                profiler.last_run_ns = self.last_run_ns
                traced = profiler._finish()
                profile = profile or traced
        if profile is None and self.last_run_ns and isinstance(profiler, Error):
            raise profiler
        return profile
