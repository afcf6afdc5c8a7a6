"""The one way kernels are compiled."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import numba
import numpy as np
import xxhash


def _compiled_in(module: ModuleType | None, package: str, seen: set[ModuleType]) -> Iterator[bytes]:
    """What a module's kernels may hold: its source and constants, and those of the kernels it imports."""
    if module and module not in seen and module.__name__.partition(".")[0] == package:
        seen.add(module)
        if b"@kernel" in (source := Path(inspect.getfile(module)).read_bytes()) or b"numba" in source:
            yield source
            for name, value in vars(module).copy().items():
                if name.isupper() and isinstance(value, int | float | tuple | np.ndarray):
                    yield value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()
                elif callable(value) or inspect.ismodule(value):
                    yield from _compiled_in(inspect.getmodule(value), package, seen)


def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` without the GIL, cached on disk wherever numba finds a folder it can write to."""

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if not numba.config.DISABLE_JIT:
            # numba watches only the kernel's own file, and unpickles a stale index before it sees that it is
            # stale. So the names of its files, which it takes from the function, say what they hold.
            parts = _compiled_in(inspect.getmodule(function), function.__module__.split(".")[0], set())
            name = function.__qualname__
            function.__qualname__ = f"{name}-{xxhash.xxh3_64_hexdigest(b''.join(parts))}"
            with suppress(RuntimeError):  # read-only install and home: compile in each process instead
                compiled.enable_caching()
            function.__qualname__ = name
        return cast(Function, compiled)

    return compile_lazily
