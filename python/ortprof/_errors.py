import re

from ._keywords import ALL_KEYWORDS


class Error(RuntimeError):
    """Bad input or a failed run. The message gives the cause and, where there is one, the next step."""

    __module__ = "ortprof"


class UsageError(Error, ValueError):
    """An option that is unknown or malformed, whatever the files hold."""

    __module__ = "ortprof"


class KeywordError(UsageError, TypeError):
    """A keyword that the function does not take."""


class TraceWarning(UserWarning):
    """A table of events lacks some, since its trace is cut off or damaged."""

    __module__ = "ortprof"


def with_keywords(message: str) -> str:
    """The library names an option by its flag, and a caller in Python knows it by its keyword."""

    def keyword(flag: re.Match[str]) -> str:
        name = (flag[1] or "").replace("-", "_")
        return f"`{name}`" if name in ALL_KEYWORDS else flag[0]

    # A command line that the message suggests stays as it is.
    return re.sub(r"ortprof [a-z]+(?: [A-Z]+)? --[a-z-]+|(?<![^ (])--([a-z][a-z-]*)", keyword, message)
