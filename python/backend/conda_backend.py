"""The build backend: scikit-build-core, with the compiler and libraries of environment.yml."""

import os
import subprocess
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]

# pip isolates a build through PYTHONPATH, which would also hide conda's own modules from conda.
_PRINT_ENVIRONMENT = """set -euo pipefail
unset PYTHONPATH
root=$PWD
source tools/environment.sh
use_environment build
env -0"""


def _use_environment() -> None:
    printed = subprocess.run(["bash", "-c", _PRINT_ENVIRONMENT], stdout=subprocess.PIPE, check=True).stdout
    for entry in printed.split(b"\0")[:-1]:
        name, _, value = entry.partition(b"=")
        os.environb[name] = value
    os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Any = None) -> str:
    _use_environment()
    return build.prepare_metadata_for_build_wheel(metadata_directory, config_settings)


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    _use_environment()
    return build.build_wheel(wheel_directory, config_settings, metadata_directory)
