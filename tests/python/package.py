"""The package as the build tree holds it."""

import importlib
import sys

from support.command import ROOT

sys.path.insert(0, str(ROOT / "build/release/python"))
ortprof = importlib.import_module("ortprof")
