"""The profiler for ONNX Runtime: where does a model spend its time, did a change help, and what next?"""

from ._array_api import merge_ort_profile, ort_profile, post_process_df_profile
from ._commands import diff, optimize, record, report, run, runtimes, tune
from ._errors import Error, TraceWarning, UsageError
from ._events import Events, events
from ._live import Live, profile
from ._native import core as _core
from ._results import Comparison, Fields, Optimization, Report, Result, Runtimes, Sweep, Tuning

__version__ = _core.version

__all__ = [
    "Comparison",
    "Error",
    "Events",
    "Fields",
    "Live",
    "Optimization",
    "Report",
    "Result",
    "Runtimes",
    "Sweep",
    "TraceWarning",
    "Tuning",
    "UsageError",
    "diff",
    "events",
    "merge_ort_profile",
    "optimize",
    "ort_profile",
    "post_process_df_profile",
    "profile",
    "record",
    "report",
    "run",
    "runtimes",
    "tune",
]
