"""Gives a function the keywords of a TypedDict: for `help`, for `inspect`, and as a check on each call."""

import difflib
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from ._errors import KeywordError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_ALIASES = {"o": "output", "g": "by", "group_by": "by", "shapes": "shape", "data_shape": "shape"}
_OPPOSITES = {"no_arena": "arena", "no_memory_pattern": "memory_pattern"}
_METHODS_INSTEAD = {
    "format": 'render("json")',
    "csv": 'render("csv")',
    "fail_if_slower": "is_slower_by(0.05)",
}


def checked(given: Mapping[str, Any], known: list[str]) -> dict[str, Any]:
    """The options under their main names, without those that are None."""
    options = {}
    for spelled, value in given.items():
        name = _ALIASES.get(spelled) or _OPPOSITES.get(spelled, spelled)
        if name in _METHODS_INSTEAD:
            raise KeywordError(f"{name} is for the command line. Call the result's {_METHODS_INSTEAD[name]}.")
        if name not in known:
            near = difflib.get_close_matches(name, known, 1)
            advice = f"Did you mean {near[0]}?" if near else f"There are: {', '.join(known)}."
            raise KeywordError(f"there is no keyword {spelled}. {advice}")
        if value is not None:
            options[name] = not value if spelled in _OPPOSITES else value
    return options


def keywords(options: type) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    def decorate(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        added = [
            inspect.Parameter(name, rest.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in options.__annotations__.items()
        ]
        known = [parameter.name for parameter in own + added if parameter.kind != rest.VAR_POSITIONAL]

        @functools.wraps(function)
        def call(*arguments: _Parameters.args, **given: _Parameters.kwargs) -> _Result:
            return function(*arguments, **checked(given, known))

        vars(call)["__signature__"] = signature.replace(parameters=own + added)
        return call

    return decorate
