"""Sets the library's options from keywords."""

import operator
import os
from collections.abc import Callable, Mapping
from typing import Any

from ._errors import Error, UsageError
from ._feeds import add_feeds
from ._native import core
from ._scratch import Scratch


def make_command(action: str, options: Mapping[str, Any], scratch: Scratch) -> core.Command:
    command = core.Command(action)
    of_command = _command_setters(command)
    _apply(of_command, {name: value for name, value in options.items() if name in of_command})
    set_run_options(
        command.run, {name: value for name, value in options.items() if name not in of_command}, scratch
    )
    return command


def set_run_options(run: core.RunOptions, options: Mapping[str, Any], scratch: Scratch) -> None:
    rest = dict(options)
    if "model" in rest:
        run.model = checked_path(scratch.model(rest.pop("model")))
    if (feeds := rest.pop("feeds", None)) is not None:
        add_feeds(run, feeds)
    _apply(_run_setters(run), rest)
    for name in rest.keys() & {"threads", "parallel", "opt_level", "arena", "memory_pattern"}:
        run.restate(name.replace("_", "-"))


def checked_path(path: Any) -> str:
    text = os.fsdecode(path)
    if "\0" in text:
        raise UsageError("a path holds a null character.")
    return text


def fraction_of(name: str, share: float | str) -> float:
    """A share is a fraction, or a text such as "5%". A whole number could mean either."""
    try:
        fraction = float(share.removesuffix("%")) if isinstance(share, str) else float(share)
    except ValueError:
        fraction = -1
    is_percentage = isinstance(share, str) and share.endswith("%")
    if not fraction >= 0 or (not is_percentage and fraction >= 1 and fraction.is_integer()):
        raise UsageError(f'{name}={share!r}: give a fraction such as 0.05, or a text such as "5%".')
    return fraction / 100 if is_percentage else fraction


_Setters = dict[str, Callable[[Any], object]]


def _apply(setters: _Setters, options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        try:
            setters[name](value)
        except Error:
            raise
        except (TypeError, ValueError) as error:
            raise UsageError(f"{name} cannot be {value!r}. help(ortprof.run) gives the types.") from error


def _field(target: object, name: str, convert: Callable[[Any], Any]) -> Callable[[Any], None]:
    return lambda value: setattr(target, name, convert(value))


def _each(add: Callable[[Any], object]) -> Callable[[Any], object]:
    return lambda value: [add(item) for item in _listed(value)]


def _entries(
    add: Callable[[str, Any], object], parse: Callable[[Any], object], is_repeated: bool = True
) -> Callable[[Any], object]:
    """For an option that is a dict, or the command line's text."""
    other = _each(parse) if is_repeated else parse
    return lambda value: (
        [add(*entry) for entry in value.items()] if isinstance(value, Mapping) else other(value)
    )


def _command_setters(command: core.Command) -> _Setters:
    view, tune = command.view, command.tune

    def set_budget(seconds: Any) -> None:
        tune.budget_seconds = command.optimize_options.budget_seconds = float(seconds)

    def set_run_range(given: Any) -> None:
        if not isinstance(given, range | slice):
            command.parse_run_range(str(given))
        elif given.step in (None, 1):
            command.set_run_range(given.start or 0, given.stop)
        else:
            raise UsageError("run takes no step.")

    return {
        "output": _field(command, "outputs", lambda files: [checked_path(file) for file in _listed(files)]),
        "title": _field(view, "title", str),
        "by": lambda keys: view.set_keys(",".join(_listed(keys))),
        "depth": _field(view, "depth", _whole),
        "top": _field(view, "top", _whole),
        "sort": view.set_sort,
        "filter": _field(view, "filter", str),
        "run": set_run_range,
        "session": _field(command, "session", str),
        "label_a": _field(command, "labels", lambda label: [label, command.labels[1]]),
        "label_b": _field(command, "labels", lambda label: [command.labels[0], label]),
        "threshold": _field(command, "threshold", lambda share: fraction_of("threshold", share)),
        "accuracy": _field(command, "accuracy", _switch),
        "budget": set_budget,
        "goal": tune.set_goal,
        "keep": _field(tune, "keep", lambda names: ",".join(_listed(names)).split(",") if names else []),
        "tolerance": _field(tune, "tolerance", float),
    }


def _run_setters(run: core.RunOptions) -> _Setters:
    session, traffic = run.session, run.traffic

    def one_or_sweep(target: object, name: str, sweep: str) -> Callable[[Any], None]:
        def assign(value: Any) -> None:
            first, *more = _sizes(value)
            setattr(target, name, first)
            setattr(run, sweep, [first, *more] if more else [])

        return assign

    def assignments(option: str, name: str, convert: Callable[[Any], Any]) -> Callable[[Any], object]:
        def add(key: str, value: Any) -> None:
            setattr(session, name, {**getattr(session, name), key: convert(value)})

        return _entries(add, lambda text: add(*core.split_assignment(text, option)))

    def add_dim(name: str, sizes: Any) -> None:
        run.dims = {**run.dims, name: _sizes(sizes)}

    def add_shape(name: str, shape: Any) -> None:
        if isinstance(shape, str) or any(isinstance(item, str) for item in _listed(shape)):
            _each(lambda text: run.parse_shapes(f"{name}={text}" if name else text))(shape)
        else:
            is_sweep = any(map(_is_list, _listed(shape)))
            run.shapes = {**run.shapes, name: [_sizes(each) for each in (shape if is_sweep else [shape])]}

    def add_value(name: str, value: Any) -> None:
        if isinstance(value, str):
            run.parse_value(f"{name}={value}")
        elif isinstance(value, range) and value.step == 1 and value:
            run.add_numbers(name, [value[0], value[-1]], True)
        else:
            run.add_numbers(name, [float(number) for number in _listed(value)], False)

    def add_input(name: str, files: Any) -> None:
        for file in _listed(files):
            run.add_input(name, checked_path(file))

    def add_provider(name: str, options: Mapping[str, Any] | None = None) -> None:
        session.add_provider(name, {key: _text(value) for key, value in (options or {}).items()})

    def add_replacement(old: Any, new: Any) -> None:
        run.replacements = {**run.replacements, checked_path(old): checked_path(new)}

    def set_command(words: Any) -> None:
        if not _is_list(words) or not words:
            raise UsageError('command is a list of words, such as ["python", "app.py"].')
        run.set_command([os.fsencode(checked_path(word)) for word in words])

    return {
        "command": set_command,
        "replace": _entries(
            add_replacement, lambda text: add_replacement(*core.split_assignment(text, "replace"))
        ),
        "runtime": lambda place: run.set_runtime(checked_path(place)),
        "plugin": _each(session.add_plugin),
        "dim": _entries(add_dim, run.parse_dims),
        "shape": _entries(add_shape, lambda shape: add_shape("", shape), is_repeated=False),
        "input": _entries(add_input, lambda file: add_input("", file)),
        "value": _entries(add_value, run.parse_value),
        "seed": _field(run, "seed", _whole),
        "prompt": one_or_sweep(run, "prompt", "prompts"),
        "generate": _field(run, "generate", _whole),
        "threads": one_or_sweep(session, "threads", "thread_counts"),
        "provider": _entries(add_provider, lambda entry: add_provider(*_listed(entry))),
        "opt_level": session.set_opt_level,
        "config": assignments("config", "config", _text),
        "parallel": _field(session, "parallel", _whole),
        "arena": _field(session, "arena", _switch),
        "memory_pattern": _field(session, "memory_pattern", _switch),
        "fix_dim": assignments("fix_dim", "fixed_dims", _whole),
        "op_library": _each(session.add_op_library),
        "warmup": _field(run, "warmup", _whole),
        "concurrency": one_or_sweep(traffic, "concurrency", "concurrencies"),
        "rate": _field(traffic, "rate", float),
        "io_binding": _field(traffic, "io_binding", _switch),
        "timeout": _field(run, "timeout_seconds", float),
        "verbose": _field(run, "verbose", _switch),
        "runs": _field(run, "runs", _whole),
        "time": _field(run, "seconds", float),
        "method": run.set_method,
        "roofline": _field(run, "roofline", _switch),
        "verify": _field(run, "verify", _switch),
        "save_optimized": _field(run, "save_optimized", checked_path),
        "save_trace": _field(run, "save_trace", checked_path),
    }


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range | set) or getattr(value, "ndim", 0) > 0


def _listed(value: Any) -> list[Any]:
    return list(value) if _is_list(value) else [value]


def _whole(value: Any) -> int:
    if isinstance(value, bool):
        raise TypeError(value)
    return int(value) if isinstance(value, str) else operator.index(value)


def _sizes(value: Any) -> list[int]:
    return [_whole(size) for size in (value.split(",") if isinstance(value, str) else _listed(value))]


def _switch(value: Any) -> bool:
    if isinstance(value, str):
        return ["0", "1", "false", "true", "off", "on", "no", "yes"].index(value.lower()) % 2 == 1
    return bool(value)


def _text(value: Any) -> str:
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    return (
        ",".join(map(_text, value))
        if _is_list(value)
        else str(int(value) if isinstance(value, bool) else value)
    )
