"""Other builds of ONNX Runtime, and what they need, kept under build/."""

import shutil
import subprocess
import sys

from support.command import ROOT

FOLDER = ROOT / "build/runtimes"


def from_pypi(requirement, alone=True):
    """`alone` leaves out what it depends on."""
    target = FOLDER / requirement.replace("[", "-").replace("]", "")
    if not target.exists():
        install = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            *(["--no-deps"] if alone else []),
            "--root-user-action=ignore",
        ]
        subprocess.run([*install, "--target", target, requirement], check=True)
    return target


def from_conda(*packages):
    target = FOLDER / packages[0].replace("*", "")
    if not target.exists():
        tool = next(filter(shutil.which, ("micromamba", "mamba", "conda")))
        create = [tool, "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", target, *packages], check=True)
    return target


def release(version):
    """Wheels hold the library only from 1.19."""
    return (
        from_conda(f"onnxruntime-cpp={version}=*cpu")
        if version < "1.19"
        else from_pypi(f"onnxruntime=={version}")
    )
