import contextlib
import os
import pty
import subprocess
import termios

from support.command import ORTPROF


def in_terminal(words, columns, **env):
    """All that the command shows on a terminal of that width."""
    screen, line = pty.openpty()
    termios.tcsetwinsize(line, (24, columns))
    env = {**os.environ, "COLUMNS": "", "NO_COLOR": "", "TERM": "xterm", **env}
    with subprocess.Popen([ORTPROF, *map(str, words)], stdout=line, stderr=line, env=env) as process:
        os.close(line)
        shown = b""
        with contextlib.suppress(OSError):
            while more := os.read(screen, 65536):
                shown += more
    os.close(screen)
    assert process.returncode == 0, shown
    return shown.decode()
