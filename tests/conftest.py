import os
import signal

# conda's NumPy brings the newer libstdc++ that SciPy and DuckDB need. PyPI's ORT would load the system's.
import numpy  # noqa: F401

# Official ORT builds hold an uploader, and the tests load them in this process too.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A shell starts a background job with SIGINT ignored. The tests of Ctrl-C need it to act, here and in children.
signal.signal(signal.SIGINT, signal.default_int_handler)
