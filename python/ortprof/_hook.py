"""Watches the sessions of a Python program. The hook library runs this file when ORT is imported.

It needs only the standard library of Python 3.9. It logs through src/ortprof/hook/python_bridge.cpp.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import itertools
import math
import os
import sys
import weakref
from collections.abc import Callable, Mapping, Sized
from time import monotonic_ns
from typing import Any, NamedTuple

_CPU = "CPUExecutionProvider"
_ON_DEVICE, _NOT_TENSORS = 1, 2
# ONNX's numbers for NumPy's types.
_TYPES = {
    "f4": 1,
    "u1": 2,
    "i1": 3,
    "u2": 4,
    "i2": 5,
    "i4": 6,
    "i8": 7,
    "b1": 9,
    "f2": 10,
    "f8": 11,
    "u4": 12,
    "u8": 13,
}
_STRING = 8
_ATTRIBUTES = {
    "threads": "intra_op_num_threads",
    "inter_op_threads": "inter_op_num_threads",
    "parallel": "execution_mode",
    "opt_level": "graph_optimization_level",
    "arena": "enable_cpu_mem_arena",
    "memory_pattern": "enable_mem_pattern",
}
# The methods of SessionOptions whose effect cannot be read back.
_SETTERS = {
    "config": "add_session_config_entry",
    "dim": "add_free_dimension_override_by_name",
    "denotation": "add_free_dimension_override_by_denotation",
    "op_library": "register_custom_ops_library",
}
_IN_MEMORY = (
    "add_initializer",
    "add_external_initializers",
    "add_external_initializers_from_files_in_memory",
)
_PROVIDER_SETTERS = ("add_provider", "add_provider_for_devices", "set_provider_selection_policy")

Facts = dict[str, str]
Calls = list[tuple[str, tuple[Any, ...]]]


class _InputView(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("shared_output", ctypes.c_char_p),
        ("type", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("dims", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.c_void_p),
        ("bytes", ctypes.c_size_t),
        ("string_starts", ctypes.POINTER(ctypes.c_size_t)),
    )


class _RunKind(ctypes.Structure):
    _fields_ = (("session", ctypes.c_void_p), ("shapes", ctypes.c_uint64), ("elements", ctypes.c_float))


class _Buffer(NamedTuple):
    """An input or output that was bound by its address."""

    shape: tuple[int, ...]
    address: int
    is_on_host: bool


def _encode(facts: Facts) -> bytes:
    return os.fsencode("".join(f"{key}\x1f{value}\x1e" for key, value in facts.items()))


def _shape_of(value: Any) -> tuple[int, ...]:
    shape = getattr(value, "shape", None)
    if callable(shape):
        return tuple(shape()) if value.is_tensor() else ()
    return tuple(shape) if shape is not None else (len(value),) if isinstance(value, Sized) else ()


class Library:
    """`path` is that of the hook library, unless it was preloaded."""

    def __init__(self, path: str | None = None, folder: str | None = None) -> None:
        library = ctypes.PyDLL(path)
        pointer, text, number = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int64

        def bind(name: str, result: Any, *arguments: Any) -> Any:
            function = library["ortprof_" + name]
            function.restype, function.argtypes = result, arguments
            return function

        self._recorder = bind("open", pointer, text)(folder and os.fsencode(folder))
        self._close = bind("close", None, pointer)
        self._plan = bind("plan", text, pointer, text, text, ctypes.c_size_t)
        self._log_creation = bind("log_creation", pointer, pointer, text, number, number)
        self.log_run = bind("log_run", ctypes.c_bool, pointer, number, number)
        self.keep_sample = bind("keep_sample", None, pointer, pointer, ctypes.c_size_t, ctypes.c_int)
        self.has_profiled_enough = bind("has_profiled_enough", ctypes.c_bool, number, number)

    def close(self) -> None:
        self._close(self._recorder)

    def plan(self, facts: Facts, session: Any) -> Facts:
        """Adds the model and the runtime of an InferenceSession, and the user's overrides."""
        package = sys.modules["onnxruntime"]
        folder = os.path.join(package.__path__[0], "capi")
        facts = {**facts, "version": package.__version__}
        if libraries := [name for name in os.listdir(folder) if name.startswith("libonnxruntime.so")]:
            facts["library"] = os.path.realpath(os.path.join(folder, max(libraries)))
        if session._model_path:
            facts["model"] = os.fsdecode(session._model_path)
        model = b"" if session._model_path else session._model_bytes
        planned = os.fsdecode(self._plan(self._recorder, _encode(facts), model, len(model)))
        return dict(entry.split("\x1f", 1) for entry in planned.split("\x1e")[:-1])

    def watch(self, facts: Facts, session: Any, start_ns: int, end_ns: int) -> Watched | None:
        handle = self._log_creation(self._recorder, _encode(facts), start_ns, end_ns)
        return Watched(self, handle, session._sess, "trace" in facts) if handle else None


class Watched:
    """Logs the runs of one native session."""

    def __init__(self, library: Library, handle: int, native: Any, is_profiled: bool) -> None:
        self._library, self._handle, self._log_run = library, handle, library.log_run
        self._native = weakref.ref(native)
        self._types = {
            each.name: each.type for each in (*native.inputs_meta, *native.overridable_initializers)
        }
        self._kinds: dict[tuple[Any, ...], tuple[int, _RunKind]] = {}
        self._profiled_ns: list[int] | None = [] if is_profiled else None

    def log(
        self, start_ns: int, end_ns: int, inputs: Mapping[str, Any], outputs: Mapping[str, Any] | None = None
    ) -> None:
        try:
            kind = self._kinds[tuple([value.shape for value in inputs.values()])]
        except (KeyError, AttributeError):
            kind = self._kind_of(inputs)
        if self._log_run(kind[0], start_ns, end_ns):
            self._keep(inputs, outputs or {})
        if self._profiled_ns is not None:
            self._profiled_ns.append(end_ns - start_ns)
            if self._library.has_profiled_enough(len(self._profiled_ns), sum(self._profiled_ns)):
                self.end_profiling()

    def end_profiling(self) -> None:
        was_profiled, self._profiled_ns = self._profiled_ns is not None, None
        if was_profiled and (native := self._native()) is not None:
            native.end_profiling()

    def _kind_of(self, inputs: Mapping[str, Any]) -> tuple[int, _RunKind]:
        shapes = tuple([_shape_of(value) for value in inputs.values()])
        if (known := self._kinds.get(shapes)) is not None:
            return known
        if len(self._kinds) > 1000:
            self._kinds = {}
        by_name = tuple(shape for _, shape in sorted(zip(inputs, shapes)))  # noqa: B905
        kind = _RunKind(self._handle, hash(by_name), sum(map(math.prod, shapes)))
        known = self._kinds[shapes] = ctypes.addressof(kind), kind
        return known

    def _keep(self, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> None:
        shared = {
            value.address if isinstance(value, _Buffer) else value.data_ptr(): name
            for name, value in outputs.items()
        }
        # Each array must live until it is written.
        arrays = [self._as_array(name, value) for name, value in inputs.items()]
        if obstacles := [array for array in arrays if isinstance(array, int)]:
            self._library.keep_sample(self._handle, None, 0, obstacles[0])
            return
        views = (_InputView * len(arrays))()
        for view, name, array in zip(views, inputs, arrays):  # noqa: B905
            view.name, view.rank, view.dims = (
                name.encode(),
                array.ndim,
                (ctypes.c_int64 * array.ndim)(*array.shape),
            )
            if array.dtype.kind in "OSU":
                strings = [item if isinstance(item, bytes) else str(item).encode() for item in array.flat]
                arrays.append(joined := sys.modules["numpy"].frombuffer(b"".join(strings), "u1"))
                view.type, view.data, view.bytes = _STRING, joined.ctypes.data, joined.nbytes
                view.string_starts = (ctypes.c_size_t * (len(strings) + 1))(
                    0, *itertools.accumulate(map(len, strings))
                )
            else:
                view.type, view.data, view.bytes = (
                    _TYPES[array.dtype.str[1:]],
                    array.ctypes.data,
                    array.nbytes,
                )
                view.shared_output = shared[view.data].encode() if view.data in shared else None
        self._library.keep_sample(self._handle, views, len(views), 0)

    def _as_array(self, name: str, value: Any) -> Any:
        """In C order, or else the number of what stands in the way."""
        numpy = sys.modules["numpy"]
        declared = self._types.get(name, "").removeprefix("optional(")
        element = declared.removeprefix("tensor(").rstrip(")")
        dtype = {"float": "f4", "double": "f8", "string": "O"}.get(element, element)
        if (
            not declared.startswith("tensor(")
            or value is None
            or dtype.startswith(("bfloat", "float8", "float4"))
            or dtype[-2:] in ("t4", "t2")
        ):
            return _NOT_TENSORS
        if hasattr(value, "data_ptr") and hasattr(value, "device_name"):
            is_on_host = value.device_name().lower() == "cpu"
            value = (
                value.numpy()
                if is_on_host and dtype == "O"
                else _Buffer(tuple(value.shape()), value.data_ptr(), is_on_host)
            )
        if not isinstance(value, _Buffer):
            return numpy.asarray(value, dtype, order="C")
        if not value.is_on_host:
            return _ON_DEVICE
        size = math.prod(value.shape) * numpy.dtype(dtype).itemsize
        return numpy.frombuffer(
            (ctypes.c_char * size).from_address(value.address) if size else b"", dtype
        ).reshape(value.shape)


def facts_of_options(options: Any, calls: Calls) -> Facts:
    facts = {key: str(int(getattr(options, attribute))) for key, attribute in _ATTRIBUTES.items()}
    if options.enable_profiling:
        facts["own_profiler"] = ""
    kinds = {method: kind for kind, method in _SETTERS.items()}
    for method, arguments in calls:
        if method == _SETTERS["op_library"]:
            facts["op_library:" + os.path.realpath(arguments[0])] = ""
        elif method in kinds:
            facts[f"{kinds[method]}:{arguments[0]}"] = str(arguments[1])
        elif method in _IN_MEMORY:
            facts["in_memory"] = ""
    return facts


def _asked_providers(providers: Any, options: Any, calls: Calls) -> dict[str, Mapping[str, Any]]:
    asked = {}
    for at, entry in enumerate(providers or ()):
        name, own = entry if isinstance(entry, tuple) else (entry, options[at] if options else {})
        asked[name] = own
    for method, arguments in () if asked else calls:
        if method in _PROVIDER_SETTERS[:2]:
            asked[arguments[0] if isinstance(arguments[0], str) else arguments[0][0].ep_name] = arguments[1]
    return asked


def _with_providers(facts: Facts, asked: Mapping[str, Mapping[str, Any]], usable: list[str]) -> Facts:
    facts = {key: value for key, value in facts.items() if not key.startswith("provider:")}
    # Azure's runs no node here, and nothing is left for one after the CPU's.
    names = [name for name in itertools.takewhile(_CPU.__ne__, asked) if name != "AzureExecutionProvider"]
    facts.update({f"unavailable:{name}": "" for name in names if name not in usable})
    for at, name in enumerate(name for name in names if name in usable):
        facts.update(
            {
                f"provider:{at}": name,
                **{f"provider:{at}:{key}": str(value) for key, value in asked[name].items()},
            }
        )
    return facts


def _providers_in(facts: Facts) -> dict[str, Mapping[str, Any]]:
    keys = itertools.takewhile(facts.__contains__, (f"provider:{at}" for at in itertools.count()))
    return {
        facts[key]: {
            name[len(key) + 1 :]: value for name, value in facts.items() if name.startswith(key + ":")
        }
        for key in keys
    }


def _creation_site() -> str:
    frame: Any = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith((__name__, "onnxruntime.capi")):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


class _Program:
    """Stands in for some methods of ORT's classes. Whatever goes wrong in its own work is passed over."""

    def __init__(self, module: Any) -> None:
        self._library, self._native = Library(), module.C
        self._sessions: dict[int, Watched] = {}
        self._calls: weakref.WeakKeyDictionary[Any, Calls] = weakref.WeakKeyDictionary()
        self._failed: weakref.WeakKeyDictionary[Any, Facts] = weakref.WeakKeyDictionary()
        self._bound: weakref.WeakKeyDictionary[Any, tuple[dict[str, Any], dict[str, Any]]] = (
            weakref.WeakKeyDictionary()
        )
        for method in (*_SETTERS.values(), *_IN_MEMORY, *_PROVIDER_SETTERS):
            _after(module.C.SessionOptions, method, functools.partial(self._note_call, method))
        for side, word in enumerate(("input", "output")):
            for method in (f"bind_{word}", f"bind_ortvalue_{word}", f"clear_binding_{word}s"):
                _after(module.C.SessionIOBinding, method, functools.partial(self._note_binding, side))
        for method in (
            "run",
            "run_with_ort_values",
            "run_with_iobinding",
            "run_with_ortvaluevector",
            "run_async",
        ):
            _replace(module.C.InferenceSession, method, getattr(self, "_watch_" + method))
        _replace(module.InferenceSession, "_create_inference_session", self._watch_creation)
        atexit.register(self._end_profiling)

    def _end_profiling(self) -> None:
        for session in list(self._sessions.values()):
            with contextlib.suppress(Exception):
                session.end_profiling()

    def _note_call(self, method: str, options: Any, *arguments: Any, **keywords: Any) -> None:
        self._calls.setdefault(options, []).append((method, (*arguments, *keywords.values())))

    def _note_binding(self, side: int, binding: Any, name: str | None = None, *value: Any) -> None:
        bound = self._bound.setdefault(binding, ({}, {}))[side]
        if name is None:
            bound.clear()
        elif len(value) == 4:
            device, _, shape, address = value
            bound[name] = _Buffer(tuple(shape), address, device.device_type() == self._native.OrtDevice.cpu())
        elif isinstance(value[0], self._native.OrtDevice):
            bound.pop(name, None)
        else:
            bound[name] = value[0]

    def _overridden(self, given: Any, planned: Facts, has_new_providers: bool) -> Any:
        """The program may give its own options to other sessions too, so they stay as they are."""
        options = self._native.SessionOptions()
        for name, member in vars(type(options)).items():
            if isinstance(member, property) and member.fset:
                setattr(options, name, getattr(given, name))
        for method, arguments in self._calls.get(given, ()):
            if method in _IN_MEMORY or (method in _PROVIDER_SETTERS and not has_new_providers):
                getattr(options, method)(*arguments)
        for key, value in planned.items():
            kind, _, name = key.partition(":")
            if key in _ATTRIBUTES:
                setattr(options, _ATTRIBUTES[key], type(getattr(options, _ATTRIBUTES[key]))(int(value)))
            elif kind == "op_library":
                options.register_custom_ops_library(name)
            elif kind in _SETTERS:
                getattr(options, _SETTERS[kind])(name, value if kind == "config" else int(value))
        if "trace" in planned:
            options.enable_profiling, options.profile_file_prefix = True, planned["trace"]
        return options

    def _prepare(
        self, session: Any, providers: Any, provider_options: Any, known: Facts
    ) -> tuple[Facts, tuple[Any, Any]]:
        given = session._sess_options or self._native.SessionOptions()
        calls = self._calls.get(given, [])
        asked = _with_providers(
            facts_of_options(given, calls),
            _asked_providers(providers, provider_options, calls),
            self._native.get_available_providers(),
        )
        planned = self._library.plan({**asked, **known, "site": _creation_site()}, session)
        # After a provider fails, ORT tries again with others.
        has_new_providers = "new_providers" in planned and session not in self._failed
        if has_new_providers:
            providers, provider_options = list(_providers_in(planned).items()), None
        if "trace" in planned or "new_options" in planned:
            session._sess_options = self._overridden(given, planned, has_new_providers)
        if "replaced" in planned:
            session._model_path = planned["model"]
        return planned, (providers, provider_options)

    def _finish(self, session: Any, planned: Facts, calls: Calls, start_ns: int, end_ns: int) -> None:
        asked = {**_providers_in(self._failed.pop(session, {})), **_providers_in(planned)}
        used = session._sess.get_providers()
        self._calls[session._sess_options] = calls
        if watched := self._library.watch(_with_providers(planned, asked, used), session, start_ns, end_ns):
            self._sessions[id(session._sess)] = watched
            weakref.finalize(session._sess, self._sessions.pop, id(session._sess), None).atexit = False  # type: ignore[misc]

    def _watch_creation(self, create: Any) -> Any:
        def create_session(
            session: Any, providers: Any = None, provider_options: Any = None, *rest: Any, **keywords: Any
        ) -> None:
            given, path = session._sess_options, session._model_path
            planned: Facts = {}
            chosen = providers, provider_options

            def create_as_planned() -> tuple[int, int]:
                start_ns = monotonic_ns()
                try:
                    create(session, *chosen, *rest, **keywords)
                except BaseException:
                    self._failed[session], session._sess_options = planned, given
                    raise
                finally:
                    session._model_path = path
                return start_ns, monotonic_ns()

            with contextlib.suppress(Exception):
                planned, chosen = self._prepare(session, providers, provider_options, {})
            start_ns, end_ns = create_as_planned()
            # Only a session tells that its inputs cannot be replayed, and ORT's profiler must be on from the start.
            if "trace" not in planned and any(
                each.type.startswith(("seq", "map")) for each in session.get_inputs()
            ):
                with contextlib.suppress(Exception):
                    session._sess_options = given
                    planned, chosen = self._prepare(session, providers, provider_options, {"not_tensors": ""})
                if "trace" in planned:
                    start_ns, end_ns = create_as_planned()
                session._model_path = path
            with contextlib.suppress(Exception):
                if planned:
                    self._finish(
                        session, planned, self._calls.get(given, []) if given else [], start_ns, end_ns
                    )

        return create_session

    def _timed(self, run: Any, tensors_of: Callable[..., tuple[Any, ...]]) -> Any:
        def timed(native: Any, *arguments: Any) -> Any:
            start_ns = monotonic_ns()
            try:
                outputs = run(native, *arguments)
            except BaseException as error:
                _hide_own_frame(error)
                raise
            end_ns = monotonic_ns()
            with contextlib.suppress(Exception):
                self._sessions[id(native)].log(start_ns, end_ns, *tensors_of(*arguments))
            return outputs

        return timed

    def _watch_run(self, run: Any) -> Any:
        sessions = self._sessions

        # Nearly all runs come this way, so it is spelled out for speed.
        def timed(native: Any, names: Any, feeds: Any, options: Any) -> Any:
            start_ns = monotonic_ns()
            try:
                outputs = run(native, names, feeds, options)
            except BaseException as error:
                _hide_own_frame(error)
                raise
            try:  # noqa: SIM105
                sessions[id(native)].log(start_ns, monotonic_ns(), feeds)
            except Exception:
                pass
            return outputs

        return timed

    def _watch_run_with_ort_values(self, run: Any) -> Any:
        return self._timed(run, lambda feeds, *_: (feeds,))

    def _watch_run_with_iobinding(self, run: Any) -> Any:
        return self._timed(run, lambda binding, _: self._bound.get(binding, ({},)))

    def _watch_run_with_ortvaluevector(self, run: Any) -> Any:
        return self._timed(
            run, lambda _, names, feeds, *__: ({name: feeds[at] for at, name in enumerate(names)},)
        )

    def _watch_run_async(self, run: Any) -> Any:
        def timed(native: Any, names: Any, feeds: Any, callback: Any, *rest: Any) -> Any:
            key, start_ns = id(native), monotonic_ns()

            def finish(outputs: Any, user_data: Any, error: str) -> Any:
                with contextlib.suppress(Exception):
                    if not error:
                        self._sessions[key].log(start_ns, monotonic_ns(), feeds)
                return callback(outputs, user_data, error)

            return run(native, names, feeds, finish, *rest)

        return timed


def _hide_own_frame(error: BaseException) -> None:
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def _replace(owner: Any, method: str, make: Callable[[Any], Any]) -> None:
    if original := getattr(owner, method, None):
        setattr(owner, method, functools.wraps(original)(make(original)))


def _after(owner: Any, method: str, note: Callable[..., None]) -> None:
    def make(original: Any) -> Any:
        def noted(*arguments: Any, **keywords: Any) -> Any:
            result = original(*arguments, **keywords)
            with contextlib.suppress(Exception):
                note(*arguments, **keywords)
            return result

        return noted

    _replace(owner, method, make)


class _Finder:
    """Waits for the module that defines InferenceSession."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "onnxruntime.capi.onnxruntime_inference_collection":
            return None
        sys.meta_path.remove(self)
        spec: Any = next(
            filter(None, (finder.find_spec(name, path, target) for finder in sys.meta_path)), None
        )
        if spec is not None:
            spec.loader = _Loader(spec)
        return spec


class _Loader:
    def __init__(self, spec: Any) -> None:
        self._spec, self._loader = spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        with contextlib.suppress(Exception):
            _Program(module)


if __name__ == "_ortprof_hook":
    sys.meta_path.insert(0, _Finder())
