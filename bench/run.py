"""run.py [NAME...] runs benchmarks, and prints their figures as Markdown. `./dev bench` calls it."""

import importlib
import sys

import numpy  # noqa: F401  # first, for the reason in tests/conftest.py

USUAL = ["traces", "latency", "probes", "interfaces"]
SLOW = [
    "large_models",
    "busy_shares",
    "devices",
    "diff_honesty",
    "tuning",
    "record",
    "generation",
    "accuracy",
    "findings",
]

for name in sys.argv[1:] or USUAL:
    if name not in USUAL + SLOW:
        sys.exit(f"The benchmarks are {', '.join(USUAL)}; and, only by name, {', '.join(SLOW)}.")
    importlib.import_module(name).main()
