"""Finding a policy's or consumer's class by name, ours and a user's alike."""

import importlib
import importlib.util
import inspect
import json
import sys
import traceback
from annotationlib import Format
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

import xxhash
from pydantic import PydanticUserError, TypeAdapter, ValidationError

from sensor_sim.errors import InputError, suggest

LIVE = "<live>:"
"""Starts the name of an object that was handed over in Python. It is never cached or sent to a worker."""
_lent: ContextVar[Mapping[str, Any]] = ContextVar("lent")
_SOURCE = "_sensor_sim_source"
"""The attribute under which a module that we loaded keeps the text that it was run from."""


@contextmanager
def lent(plugins: Iterable[Any] | Mapping[str, Any]) -> Iterator[list[Any]]:
    """A name for each object or class, which scenarios may use within the block. Text and None pass."""
    labelled = plugins.items() if isinstance(plugins, Mapping) else [(None, one) for one in plugins]
    known, names = dict(_lent.get({})), []
    for label, plugin in labelled:
        if plugin is None or isinstance(plugin, str):
            names.append(plugin)
            continue
        kind = plugin if isinstance(plugin, type) else type(plugin)
        name = _unused_name(LIVE + (label or kind.__name__), known)
        known[name] = plugin
        names.append(name)
    token = _lent.set(known)
    try:
        yield names
    finally:
        _lent.reset(token)


def _unused_name(stem: str, taken: Container[str]) -> str:
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem} {number}"
    return name


def file_of(module: object) -> str | None:
    """The file of an entry of `sys.modules`. Asking by attribute would make a lazy module load."""
    return getattr(module, "__dict__", {}).get("__file__")


def is_current(module: ModuleType) -> bool:
    """Whether we loaded this module from its file as it is now."""
    return vars(module).get(_SOURCE) == Path(str(module.__file__)).read_bytes()


def _import_file(path: Path) -> ModuleType:
    """The module that the user's own `import` gives, before or after. Ours is run again after an edit."""
    source, module = path.read_bytes(), _imported_from(path)
    if module and vars(module).get(_SOURCE) in (None, source):
        return module
    module = module or _empty_module(path)
    try:
        # Not through the loader: its bytecode cache misses an edit made within the same second.
        exec(compile(source, path, "exec"), vars(module))
    except BaseException:
        sys.modules.pop(module.__name__, None)
        raise
    vars(module)[_SOURCE] = source
    return module


def _imported_from(path: Path) -> ModuleType | None:
    for module in sys.modules.copy().values():
        file = str(file_of(module))
        if file.endswith(path.name) and Path(file).resolve() == path.resolve():
            return module
    return None


def _empty_module(path: Path) -> ModuleType:
    """Named after its file, unless `import` would give another module by that name."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the files beside it
    name = path.stem
    found = name.isidentifier() and name not in sys.modules and importlib.util.find_spec(name)
    if not (found and found.origin and Path(found.origin).resolve() == path.resolve()):
        name = f"_sensor_sim_plugin_{xxhash.xxh3_64_hexdigest(bytes(path))}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    sys.modules[name] = importlib.util.module_from_spec(spec)
    return sys.modules[name]


def find_class(key: str, name: str, built_in: Mapping[str, str], base: type) -> Any:
    """The class that the setting `key` names: built in, `module:Class` or `file.py:Class`. Or an object."""
    if not name.startswith(LIVE):
        found = _imported(key, name, built_in, base)
    elif (found := _lent.get({}).get(name)) is None:
        raise InputError(
            f"{key}: '{name}' was an object in Python. Pass it again, or name it as file.py:Class."
        )
    elif isinstance(found, base):
        return found
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{key}: '{name}' is not a subclass of sensor_sim.{base.__name__}.")
    if inspect.isabstract(found):
        missing = ", ".join(sorted(found.__abstractmethods__))  # type: ignore[attr-defined]
        raise InputError(f"{key}: '{name}' must define {missing}.")
    return found


def _imported(key: str, name: str, built_in: Mapping[str, str], base: type) -> Any:
    module_name, colon, class_name = built_in.get(name, name).rpartition(":")
    if not colon or not module_name:
        raise InputError(f"{key}: unknown name '{name}'. {suggest(name, built_in)}")
    try:
        is_file = module_name.endswith(".py")
        module = _import_file(Path(module_name)) if is_file else importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        message = f"{key}: cannot import '{module_name}': {type(error).__name__}: {error}"
        if places := [one for one in traceback.extract_tb(error.__traceback__) if one.name == "<module>"]:
            message += f" ({Path(places[0].filename).name}, line {places[0].lineno})"
        raise InputError(message) from error
    if (found := getattr(module, class_name, None)) is None:
        classes = [
            name for name, one in inspect.getmembers(module, inspect.isclass) if base in one.__mro__[1:]
        ]
        raise InputError(
            f"{key}: '{module_name}' has no class '{class_name}'. {suggest(class_name, classes)}"
        )
    return found


def _as_annotated(key: str, value: Any, parameter: inspect.Parameter | None, plugin: type) -> Any:
    """An option's value as the type that its parameter is annotated with, such as text as a Path."""
    if parameter is None or parameter.annotation is parameter.empty or value is parameter.default:
        return value
    try:
        annotation = get_type_hints(plugin.__init__, include_extras=True)[parameter.name]  # type: ignore[misc]
        return TypeAdapter(annotation).validate_json(json.dumps(value), strict=True)
    except NameError, KeyError, PydanticUserError:  # an annotation that cannot be checked
        return value
    except ValidationError as error:
        raise InputError(f"{key} = {value!r}: {error.errors()[0]['msg']}.") from None


def construct(key: str, plugin: Any, *arguments: Any, options: Mapping[str, Any]) -> Any:
    """Build a plug-in. Unknown options, and those of the wrong type, are mistakes in the setting `key`."""
    if not isinstance(plugin, type):
        if options:
            raise InputError(f"{key} cannot change an object that is built already. Pass its class instead.")
        return plugin
    # An annotation may name something that is imported only for type checkers.
    signature = inspect.signature(plugin, annotation_format=Format.FORWARDREF)
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        taken = list(signature.parameters)[len(arguments) :]
        unknown = next((name for name in options if name not in taken), None)
        hint = f" {suggest(unknown, taken)}" if unknown else ""
        raise InputError(f"{key}: {error}.{hint}") from None
    typed = {
        name: _as_annotated(f"{key}.{name}", value, signature.parameters.get(name), plugin)
        for name, value in options.items()
    }
    return plugin(*arguments, **typed)
