"""Runs the built command as a user would."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
ORTPROF = ROOT / "build/release/bin/ortprof"
QUICK = ("--runs", "10", "--warmup", "2", "--threads", "1")
WITH_TEST_OPS = ("--op-library", ROOT / "build/release/lib/libmisbehaving-op.so")


def ortprof(*words, status=0, env=None, **options):
    done = subprocess.run(
        [ORTPROF, *map(str, words)],
        capture_output=True,
        text="input" not in options,
        env={**os.environ, "COLUMNS": "", **(env or {})},
        timeout=600,
        **options,
    )
    assert done.returncode == status, f"exit {done.returncode}: {done.stderr}"
    return done


def ortprof_json(*words, **options):
    end = words.index("--") if "--" in words else len(words)
    return json.loads(ortprof(*words[:end], "--format", "json", *words[end:], **options).stdout)


def refusal(*words, status=1, **options):
    """The message of a command that must fail."""
    done = ortprof(*words, status=status, **options)
    assert not done.stdout
    return done.stderr


def rows_by(result, key):
    return {row[key]: row for row in result["rows"]}


def codes(entries):
    return [entry["code"] for entry in entries]
