import subprocess

import pytest
from support.command import ortprof, refusal


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("r", "record run report runtimes"),
        ("run model.onnx --thr", "--threads"),
        ("diff a b --thr", "--threshold --threads"),
        ("tune model.onnx --goal l", "latency"),
        ("report --format ''", "text json csv md"),
        ("run mod", ""),  # bash then offers files
    ],
)
def test_bash(typed, offered):
    press_tab = f"COMP_WORDS=(ortprof {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _ortprof"
    script = f"{ortprof('completion', 'bash').stdout}\n{press_tab}; echo ${{COMPREPLY[*]}}"
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered.split()


def test_an_unknown_shell():
    assert "bash, zsh and fish" in refusal("completion", "csh", status=2)
