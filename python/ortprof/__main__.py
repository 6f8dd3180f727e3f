"""`python -m ortprof` is the ortprof command."""

import os
import sys

os.execv(os.path.join(os.path.dirname(__file__), "bin/ortprof"), ["ortprof", *sys.argv[1:]])
