class Error(RuntimeError):
    """Bad input or a failed run. The message gives the cause and, where there is one, the next step."""

    __module__ = "ortprof"


class UsageError(Error, ValueError):
    """An option that is unknown or malformed, whatever the files hold."""

    __module__ = "ortprof"


class TraceWarning(UserWarning):
    """A table of events lacks some, since its trace is cut off or damaged."""

    __module__ = "ortprof"
