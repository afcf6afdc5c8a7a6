"""What a cached result depends on besides its settings: code, libraries and files."""

import ast
import os
import platform
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import xxhash

import sensor_sim
from sensor_sim.consumers.contract import Consumer
from sensor_sim.digest import digest_files
from sensor_sim.execution.cache import Cache, key_of
from sensor_sim.plugins import file_of, is_current
from sensor_sim.policies.contract import Policy
from sensor_sim.tasks.contract import Task

_PACKAGE = Path(__file__).parents[1]
_CANNOT_STEER = ("api", "calibration", "cli", "papers", "report", "results", "studies", "training", "wording")
_MAKE_CACHED_SCORES = ("results/paired", "results/result", "studies/pooling", "studies/yardstick")
_LIBRARIES = (
    "av imagecodecs llvmlite numba numpy onnxruntime opencv-python-headless pandas pi-heif pillow "
    "pycocotools safetensors scikit-image scipy simpy tifffile torch transformers"
)


def _read_sources() -> dict[str, bytes]:
    """The modules that a cached entry can depend on, by a name such as `host/canvas`."""
    sources = {}
    for file in sorted(_PACKAGE.rglob("*.py")):
        name = file.relative_to(_PACKAGE).with_suffix("").as_posix()
        matters = name in _MAKE_CACHED_SCORES or name.split("/")[0] not in _CANNOT_STEER
        if matters and file.is_file():
            sources[name] = file.read_bytes()
    return sources


_SOURCES = _read_sources()  # at import, since a file that is edited later is not the code that runs


@cache
def without_prose(source: bytes) -> str:
    """The code, less its comments, layout, docstrings and error messages."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value = ast.Name("")
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = []
    return "\n".join(filter(str.strip, ast.unparse(tree).splitlines()))


def code_digest(store: Cache, folder: str) -> str:
    """Of the code in `folder` that can steer a simulation, as it was imported."""
    sources = [source for name, source in _SOURCES.items() if name.startswith(folder)]
    key = key_of("code", xxhash.xxh3_128_hexdigest(b"\0".join(sources)))
    if not store.enabled:  # parsing takes half a second, which only a cache repays
        return key
    return store.remember(key, lambda: key_of([*map(without_prose, sources)]))


@cache
def libraries() -> list[str | None]:
    """The versions of those that can change a result."""

    def installed(name: str) -> str | None:
        try:
            return version(name)
        except PackageNotFoundError:  # provided under another name
            return None

    return [installed(name) for name in _LIBRARIES.split()]


def _is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "sensor_sim"


def _code_around(kind: type) -> str | None:
    """Of the class's whole package, or else of its file and those beside it. None if it is unknown."""
    module = sys.modules.get(kind.__module__)
    file = Path(getattr(module, "__file__", None) or "")
    if not file.is_file() or getattr(module, kind.__name__, None) is not kind:
        return None
    root = file.parent
    while (root.parent / "__init__.py").is_file():
        root = root.parent
    files = set(root.rglob("*.py") if (root / "__init__.py").is_file() else root.glob("*.py"))
    if _may_run_other_code_than(files):
        return None
    return key_of(file.name, digest_files(sorted(one for one in files if one.is_file())))


def _may_run_other_code_than(files: Iterable[Path]) -> bool:
    """A file that has changed during this process may or may not be what was imported."""
    changed = {name for name, _, _, changed_ns in stamps(files) if changed_ns > sensor_sim.IMPORTED_NS}
    return bool(changed) and any(
        file_of(module) in changed and not is_current(module) for module in sys.modules.copy().values()
    )


def identify(plugin: Policy | Consumer) -> str | None:
    """A digest of a plug-in's weights and, if it is a user's, of its code. None if that cannot be known."""
    kind = type(plugin)
    if _is_ours(kind):
        return key_of(kind.__module__, kind.__qualname__, plugin.fingerprint())
    bases = *kind.__mro__, *type(getattr(plugin, "task", None)).__mro__
    theirs = [base for base in bases if not _is_ours(base) and issubclass(base, Policy | Consumer | Task)]
    # An inherited fingerprint knows nothing of what the subclass loads.
    if "fingerprint" not in vars(kind) or (fingerprint := plugin.fingerprint()) is None:
        return None
    code = [_code_around(base) for base in theirs]
    return None if None in code else key_of(kind.__qualname__, str(fingerprint), code)


def named_files(values: Iterable[Any]) -> list[Path]:
    """The files that any of these settings name, and those directly inside the folders that they name."""
    files = []
    for value in values:
        path = os.path.expanduser(value) if isinstance(value, str) else ""  # noqa: PTH111 - never raises
        if os.path.exists(path):  # noqa: PTH110 - nor does this, on text that is no path
            files += sorted(Path(path).iterdir()) if Path(path).is_dir() else [Path(path)]
    return [file for file in files if file.is_file()]


def stamps(files: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    """Cheaper than a digest, and changes whenever a file is written to."""
    found = ((str(file), file.stat()) for file in files if file.exists())
    return [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in found]


def network_surroundings() -> Any:
    """What decides which weights a hub name stands for, and where `auto` runs them."""
    from huggingface_hub.constants import HF_HUB_CACHE

    hub = Path(HF_HUB_CACHE)
    downloads = sorted([*hub.glob("models--*/refs/*"), *hub.glob("models--*/snapshots/*/*")])
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES"), sorted(map(str, Path("/dev").glob("nvidia[0-9]*")))
    return stamps(downloads), platform.node(), gpus
