"""A program's own timers, to check ortprof's against. They go to the file that OWN_TIMER names, if any."""

import atexit
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_seconds: list[float] = []


@contextmanager
def timed() -> Iterator[None]:
    start = time.perf_counter()
    yield
    _seconds.append(time.perf_counter() - start)


def time_each_run() -> None:
    """Also switches ORT's profiler on, if OWN_PROFILER names a prefix for its traces."""
    import onnxruntime as ort

    run, create = ort.InferenceSession.run, ort.InferenceSession.__init__

    def timed_run(*arguments: Any, **keywords: Any) -> Any:
        with timed():
            return run(*arguments, **keywords)

    def create_profiled(
        session: Any, model: Any, sess_options: Any = None, *rest: Any, **keywords: Any
    ) -> None:
        options = sess_options or ort.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, os.environ["OWN_PROFILER"]
        create(session, model, options, *rest, **keywords)

    ort.InferenceSession.run = timed_run
    if "OWN_PROFILER" in os.environ:
        ort.InferenceSession.__init__ = create_profiled


if "OWN_TIMER" in os.environ:
    atexit.register(lambda: Path(os.environ["OWN_TIMER"]).write_text(json.dumps(_seconds)))
