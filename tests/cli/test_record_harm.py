"""A recorded program behaves as it does alone."""

import json
import os
import signal
import subprocess
import sys

import pytest
from support.command import ORTPROF, ortprof, refusal
from support.programs import python_program, record
from support.terminal import in_terminal

SERVER = """
    session = ort.InferenceSession("small.onnx", options())
    serve(session, 12)
    try:
        print(os.getpid(), flush=True)
        time.sleep(60)
    except KeyboardInterrupt:
        time.sleep(0.4)
        print("closed")
"""


def start(folder):
    """Returns ortprof's process, once the program has made its runs, and the program's id."""
    words = [ORTPROF, "record", "-o", "report.json", "--", *python_program(folder, SERVER)]
    process = subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True, start_new_session=True)
    return process, int(process.stdout.readline())


def runs_and_rows(folder):
    result = json.loads((folder / "report.json").read_text())
    return result["runs"]["counted"], len(result["rows"])


def test_streams_and_exit_status_are_the_programs(tmp_path):
    command = ["sh", "-c", 'cat; echo "$1" >&2; exit 7', "sh", "--top  'a b'"]
    done = ortprof("record", "--", *command, status=7, input=b"in\0put")
    assert done.stdout == b"in\0put"
    assert done.stderr.startswith(b"--top  'a b'\n")


def test_the_program_keeps_the_terminal():
    assert "True True" in in_terminal(
        ["record", "--", sys.executable, "-c", "import os; print(os.isatty(1), os.isatty(2))"], 80
    )


def test_signals_and_open_files_are_inherited_as_they_were():
    command = ["sh", "-c", "grep 'Sig[IB]' /proc/self/status; ls /proc/self/fd"]
    assert ortprof("record", "--", *command).stdout == subprocess.check_output(command, text=True)


def test_a_program_that_cannot_start_gives_the_shells_status(tmp_path):
    assert "cannot start no-such-program" in refusal("record", "--", "no-such-program", status=127)
    (tmp_path / "text").write_text("x")
    assert "Permission denied" in refusal("record", "--", tmp_path / "text", status=126)
    assert "after --" in refusal("record", "app.py", status=2)


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_ctrl_c_reaches_the_program_once_and_gives_the_report(tmp_path, send):
    process, _ = start(tmp_path)
    send(process.pid, signal.SIGINT)
    assert (process.communicate()[0], process.returncode) == ("closed\n", 0)
    assert runs_and_rows(tmp_path) == (12, 3)


@pytest.mark.parametrize("cause", [signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM])
def test_a_killed_program_gives_the_report_and_its_signal(tmp_path, cause):
    process, program = start(tmp_path)
    os.kill(process.pid if cause == signal.SIGTERM else program, cause)
    process.communicate()
    assert process.returncode == -cause
    assert runs_and_rows(tmp_path) == (12, 3)


@pytest.mark.parametrize(
    "harm",
    [
        'import shutil; shutil.rmtree(os.environ["ORTPROF_RECORDING"])',
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); signal.signal(signal.SIGXFSZ, signal.SIG_DFL)",
        "os.closerange(3, 1000)",
    ],
)
def test_a_hook_that_cannot_write_leaves_the_program_alone(tmp_path, harm):
    body = f"""
        {harm}
        print(serve(ort.InferenceSession("small.onnx", options()), 3)[0].shape)
    """
    assert ortprof("record", "--", *python_program(tmp_path, body), cwd=tmp_path).stdout == "(32, 128)\n"


def test_python_sees_nothing_changed(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('own')")
    body = """
        import inspect
        given = options()
        session = ort.InferenceSession("small.onnx", given)
        print(inspect.signature(ort.InferenceSession), type(session), sys.path, given.intra_op_num_threads)
        print(session.get_providers(), session.get_session_options().enable_profiling)
    """
    command, env = python_program(tmp_path, body), {"PYTHONPATH": str(tmp_path)}
    alone = subprocess.check_output(command, cwd=tmp_path, env=os.environ | env, text=True)
    assert record(tmp_path, command, "--threads", "2", env=env)["printed"] == alone


def test_the_programs_own_trace_is_still_written(tmp_path):
    body = """
        session = ort.InferenceSession("small.onnx", options(enable_profiling=True, profile_file_prefix="own"))
        serve(session, 30)
        print(open(session.end_profiling()).read().count('"model_run"'))
    """
    assert record(tmp_path, python_program(tmp_path, body), "--method", "ort")["printed"] == "30\n"


def test_another_preloaded_library_still_finds_the_next_symbol(tmp_path):
    source = """#include <dlfcn.h>
        extern "C" int getpagesize() { return reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "getpagesize"))() + 1; }"""
    build = [os.environ["CXX"], "-shared", "-fPIC", "-xc++", "-", "-ldl", "-o", tmp_path / "next.so"]
    subprocess.run(build, input=source, text=True, check=True)
    code = "import ctypes; print(ctypes.CDLL(None).getpagesize() % 1024)"
    command = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{tmp_path}/next.so" exec {sys.executable} -c "{code}"']
    assert ortprof("record", "--", *command).stdout == "1\n"


def test_an_output_never_replaces_the_program_or_its_model(tmp_path):
    command = python_program(tmp_path, SERVER)
    (tmp_path / "config.json").write_text("{}")
    assert "config.json" in refusal(
        "record", "-o", "config.json", "--", *command, "config.json", cwd=tmp_path
    )
    assert (tmp_path / "config.json").read_text() == "{}"


def test_a_script_with_no_first_line_runs_as_in_a_shell(tmp_path):
    (tmp_path / "script").write_text('echo "$1"')
    (tmp_path / "script").chmod(0o700)
    assert ortprof("record", "--", tmp_path / "script", "a b").stdout == "a b\n"


def test_a_traceback_shows_no_frame_of_the_hook(tmp_path):
    command = python_program(tmp_path, "ort.InferenceSession('small.onnx').run(None, {'x': np.ones(1)})")
    alone = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert ortprof("record", "--", *command, cwd=tmp_path, status=1).stderr.startswith(alone)
