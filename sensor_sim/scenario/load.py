"""From files, presets and overrides to a checked scenario, and back."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from sensor_sim.assets import SCENARIOS
from sensor_sim.errors import InputError, suggest
from sensor_sim.scenario.schema import (
    FORMAT,
    Scenario,
    fields,
    price_factor_keys,
    price_keys,
    units,
    value_at,
)
from sensor_sim.scenario.settings import OPTIONS, PATHS, Settings, anchor_paths, check_key, flatten, nest
from sensor_sim.scenario.units import parse_quantity
from sensor_sim.scenario.unused import unused_settings
from sensor_sim.scenario.yaml_text import parse_yaml, read_mapping, to_yaml

PRESETS = SCENARIOS / "presets"
DEFAULT_PRESET, DEFAULT_HOST = "stacked-patch", "accelerator"
MAX_EXTENDS = 32

Overrides = Mapping[str, Any] | Iterable[str]
"""Values by dotted or nested key, or `KEY=VALUE` texts."""


def load_scenario(
    path: str | Path | Mapping[str, Any] | None = None,
    overrides: Overrides = (),
    *,
    varied: Collection[str] = (),
) -> Scenario:
    """Load a scenario file, a shipped example by name, or a mapping. None is the built-in scene.

    A setting that has no effect is refused, unless a study of the `varied` keys can bring it into use.
    """
    settings = _read_named(path) if isinstance(path, str | Path) else _as_settings(path or {})
    return _changed(settings, _as_settings(overrides), varied)


def with_overrides(scenario: Scenario, overrides: Overrides, *, varied: Collection[str] = ()) -> Scenario:
    """The scenario with some settings changed."""
    return _changed(flatten(scenario.model_dump(mode="json")), _as_settings(overrides), varied)


def _changed(base: Settings, changes: Settings, varied: Collection[str]) -> Scenario:
    scenario = _resolve(_merge(base, changes))
    _refuse_unused(scenario, base, changes, varied)
    return scenario


def _refuse_unused(scenario: Scenario, base: Settings, changes: Settings, varied: Collection[str]) -> None:
    # A complete file holds every setting, in use or not, and one that extends a preset holds the preset's.
    complete = base if _has_required(base, "sensor.") else {}
    written = base | changes
    faults = [
        why
        for key, why in unused_settings(scenario.sensor, [*varied, *scenario.sweep]).items()
        if key in written
        and value_at(scenario, key) not in (0, None, fields()[key].default)
        and written[key] != complete.get(key)
        and not any(_shipped(name).get(key) == written[key] for name in preset_names())
    ]
    if faults:
        raise InputError("\n".join(faults))


def scenario_yaml(scenario: Scenario) -> str:
    """A file that holds every value, so it reruns to the same result whatever becomes of the presets."""
    tree = scenario.model_dump(mode="json")
    switches = set(tree["sensor"]["noise"].values())
    if len(switches) == 1:
        tree["sensor"]["noise"] = switches.pop()
    return to_yaml(tree)


def structure(scenario: Scenario) -> Settings:
    """The settings that can change what is simulated: all but prices and annotations."""
    settings = flatten(scenario.model_dump(mode="json", exclude={"provenance", "sweep", "optimize", "usage"}))
    inert = price_keys() | price_factor_keys() | {"sensor.preset", "host.preset"}
    return {key: value for key, value in settings.items() if key not in inert}


def parse_value(key: str, text: str) -> Any:
    """A value typed on the command line. Paths are taken as they stand."""
    return text if key in PATHS else parse_yaml(text, f"The value of {key}")


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def host_names() -> list[str]:
    return sorted(path.stem for path in (PRESETS / "hosts").glob("*.yaml"))


def example_names() -> list[str]:
    return sorted(path.stem for path in (SCENARIOS / "examples").glob("*.yaml"))


def _as_settings(overrides: Overrides) -> Settings:
    if isinstance(overrides, Mapping):
        return anchor_paths(flatten(overrides), Path.cwd())
    settings: Settings = {}
    for text in overrides:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"Expected KEY=VALUE, such as policy.budget=0.3, not '{text}'.")
        settings |= _as_settings({key: parse_value(key, value)})
    return settings


def _find(name: str | Path, folder: Path) -> Path:
    """The file of that name in `folder`, or else the shipped example, host or preset."""
    path = folder / Path(name).expanduser()
    if path.is_file():
        return path
    if name in example_names():
        return SCENARIOS / "examples" / f"{name}.yaml"
    if name in host_names():
        return PRESETS / "hosts" / f"{name}.yaml"
    return PRESETS / f"{name}.yaml" if name in preset_names() else path


def _read_named(name: str | Path) -> Settings:
    path = _find(name, Path.cwd())
    try:
        return _read(path)
    except InputError as error:
        if path.suffix.lower() in (".yaml", ".yml", ".json"):
            raise
        if path.is_dir() or (path.exists() and path.suffix):
            raise InputError(f"{error}\nIf it is footage, give it as --set source.path={name}") from None
        if path.exists():
            raise
        raise InputError(f"No file or example '{name}'. {suggest(str(name), example_names())}") from None


def _read(path: Path, children: tuple[Path, ...] = ()) -> Settings:
    """A file laid over those that it extends. `children` are the files that led to it."""
    path = path.resolve()
    if path in children:
        raise InputError("extends goes in a loop: " + " -> ".join(file.name for file in (*children, path)))
    if len(children) >= MAX_EXTENDS:
        raise InputError(f"{children[0]}: extends is nested deeper than the limit of {MAX_EXTENDS} files.")
    tree = read_mapping(path)
    parent = tree.pop("extends", None)
    try:
        if tree.get("format", FORMAT) != FORMAT:
            raise InputError(f"format is {tree['format']!r}, but this release reads format {FORMAT}.")
        if not isinstance(parent, str | None):
            raise InputError("extends must name one file.")
        settings = anchor_paths(flatten(tree), path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return _merge(_read(_find(parent, path.parent), (*children, path)) if parent else {}, settings)


def _merge(base: Settings, changes: Settings) -> Settings:
    """Lay `changes` over `base`, leaving out what only came with a choice that is now replaced."""
    if _has_required(base, ""):  # a complete file that names no host means just what it says
        base = {"host.preset": None} | base
    notes = _notes(base)
    from_presets = {
        key for key, note in notes.items() if note.get("from_preset") and note.get("value") == base.get(key)
    }
    of_old_plugins, of_old_presets = _keys_of_old_plugins(base, changes), _keys_of_old_presets(base, changes)
    kept = {
        key: value
        for key, value in base.items()
        if not key.startswith(of_old_plugins) and not (key in from_presets and key.startswith(of_old_presets))
    }
    notes = {key: note for key, note in notes.items() if key in kept and key not in changes}
    return kept | changes | {"provenance": notes | _notes(changes)}


def _is_replaced(key: str, base: Settings, changes: Settings) -> bool:
    return base.get(key) is not None and changes.get(key, base[key]) != base[key]


def _keys_of_old_plugins(base: Settings, changes: Settings) -> tuple[str, ...]:
    """How the keys begin that belong to a policy or consumer which is replaced."""
    prefixes = []
    if _is_replaced("policy.name", base, changes):
        prefixes += ["policy.options."]
    if _is_replaced("consumer.name", base, changes):
        prefixes += ["consumer.options.", "consumer.model", "consumer.weights"]
    return tuple(prefixes)


def _keys_of_old_presets(base: Settings, changes: Settings) -> tuple[str, ...]:
    """How the keys begin whose preset is replaced."""
    other_sensor, host = _is_replaced("sensor.preset", base, changes), base.get("host.preset")
    is_replaced = {
        "sensor.": other_sensor,
        "sensor.link.": _is_replaced("sensor.link.type", base, changes),
        # A sensor's preset may bring values for the default host.
        "host.": changes.get("host.preset", host) != host or (other_sensor and host == DEFAULT_HOST),
    }
    return tuple(prefix for prefix in is_replaced if is_replaced[prefix])


def _notes(settings: Settings) -> dict[str, dict[str, Any]]:
    notes = settings.get("provenance") or {}
    if not isinstance(notes, dict) or not all(isinstance(note, dict) for note in notes.values()):
        raise InputError("provenance must map each key to its value, range and source.")
    return notes


@cache
def _shipped(name: str) -> Settings:
    return _read(PRESETS / f"{name}.yaml")


def _preset(key: str, name: Any) -> Settings:
    names, folder = (host_names(), "hosts/") if key == "host.preset" else (preset_names(), "")
    if name in names:
        return _shipped(folder + name)
    if isinstance(name, str) and Path(name).is_file():
        return _read(Path(name))
    raise InputError(f"{key}: no preset or file '{name}'. {suggest(str(name), names)}")


def _plain(value: Any) -> Any:
    """A value without its range and source."""
    return value.get("value") if isinstance(value, dict) else value


def _has_required(settings: Settings, prefix: str) -> bool:
    return all(
        key in settings for key, field in fields().items() if key.startswith(prefix) and field.is_required()
    )


def _absent(prefix: str) -> Settings:
    """The schema's own defaults, marked so that another preset replaces them."""
    return {
        key: {"value": field.default, "source": "default"}
        for key, field in fields().items()
        if key.startswith(prefix) and not field.is_required() and key != "host.preset"
    }


def _host_defaults(name: Any, settings: Settings) -> Settings:
    """What a preset leaves out is absent from its host: without `sleep_after`, it never sleeps."""
    keys = [key for key in fields() if key.startswith("host.") and key != "host.preset"]
    if all(key in settings for key in keys):
        return {}
    preset = {} if name is None else _preset("host.preset", name)
    return _absent("host.") | {key: preset[key] for key in keys if key in preset}


def _sensor_defaults(settings: Settings) -> Settings:
    if _has_required(settings, "sensor."):
        return _absent("sensor.")
    preset = _preset("sensor.preset", settings["sensor.preset"])
    own_link = _plain(preset.get("sensor.link.type"))
    link = _plain(settings.get("sensor.link.type", own_link))
    if link != own_link:
        preset = {key: value for key, value in preset.items() if not key.startswith("sensor.link.")}
    if link not in get_args(fields()["sensor.link.type"].annotation):
        link = "mipi"  # any will do, so that the wrong type is the only fault to report
    return _absent("sensor.") | _shipped(f"parts/{link}") | preset


def _defaults(settings: Settings) -> tuple[Any, Settings]:
    """The host's preset, and the presets' values for the settings that are not given."""
    sensor = _sensor_defaults(settings)
    usual_host = _plain(sensor.pop("host.preset", None)) or DEFAULT_HOST
    host = _plain(settings.get("host.preset", usual_host))
    if host != usual_host:  # what a sensor's preset file says of the host is not about this one
        sensor = {key: value for key, value in sensor.items() if not key.startswith("host.")}
    values = _host_defaults(host, settings) | sensor
    return host, {key: value for key, value in values.items() if key not in settings}


def _resolve(settings: Settings) -> Scenario:
    """Fills in the presets' values, notes where each value comes from, and checks them all."""
    settings = {"sensor.preset": DEFAULT_PRESET} | settings
    host, defaults = _defaults(settings)
    settings["host.preset"] = host
    notes = dict(_notes(settings))
    values: Settings = {}
    for key, value in (defaults | settings).items():
        if isinstance(value, dict) and "value" in value and not key.startswith((*OPTIONS, "sweep")):
            notes[key] = _annotation(key, value) | {"from_preset": key in defaults}
            value = value["value"]
        elif key in defaults:
            notes[key] = {"value": value, "source": "assumed", "from_preset": True}
        if isinstance(value, bool) and key in fields() and fields()[key].annotation is not bool:
            raise InputError(f"{key} cannot be true or false.")  # pydantic would take it as 1 or 0
        values[key] = value
    values["provenance"] = {}
    scenario = _validated(nest(values))
    for key in (*scenario.sweep, *notes):
        check_key(key)
    # A note on a value that has since been edited no longer describes it.
    notes = {
        key: note for key, note in notes.items() if key in fields() and note.get("value") == values.get(key)
    }
    values["provenance"] = {key: note | {"value": value_at(scenario, key)} for key, note in notes.items()}
    return _validated(nest(values))


def _annotation(key: str, written: dict[str, Any]) -> dict[str, Any]:
    """A `{value, range, source}` with its range checked, and in SI units."""
    ends = written.get("range")
    if ends is None:
        return written
    try:
        low, high = (float(parse_quantity(end, units().get(key, ""))) for end in ends)
        if not low <= float(parse_quantity(written["value"], units().get(key, ""))) <= high:
            raise ValueError("it must hold the value")
        if low < 0 and key in price_keys():
            raise ValueError("it cannot be negative")
    except (ValueError, TypeError) as error:
        raise InputError(f"{key}: range must be [low, high]: {error}") from None
    return written | {"range": (low, high)}


def _validated(tree: dict[str, Any]) -> Scenario:
    try:
        return Scenario.model_validate(tree)
    except ValidationError as error:
        faults: dict[str, list[str]] = {}
        for fault in error.errors():
            path = ".".join(map(str, fault["loc"]))
            key = next((key for key in fields() if path.startswith(key + ".") and key != "provenance"), path)
            given = "" if isinstance(fault["input"], dict) else f" = {fault['input']!r:.80}"
            message = fault["msg"].removeprefix("Value error, ")
            if fault["input"] is None:
                given = " is empty"
            elif fault["type"] == "less_than_equal" and units().get(key) == "%":
                message = "a share is at most 1. For a percentage, write the % sign"
            faults.setdefault(key + given, []).append(message)
        lines = [f"{key}: {', or '.join(messages)}" for key, messages in faults.items()]
        raise InputError("\n".join(lines)) from None
