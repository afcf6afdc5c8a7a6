"""How a command ends when it cannot finish."""

import atexit
import gc
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import typer

from sensor_sim.errors import InputError


def _plugin_fault(error: BaseException) -> str | None:
    """What went wrong and where, if it was inside a user's policy or consumer."""
    from sensor_sim.consumers.contract import Consumer
    from sensor_sim.policies.contract import Policy

    theirs = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if isinstance(frame.f_locals.get("self"), Policy | Consumer)
        and not frame.f_globals["__name__"].startswith("sensor_sim.")
    ]
    if not theirs:
        # SimPy raises a copy, whose cause has the traceback.
        return _plugin_fault(error.__cause__) if error.__cause__ else None
    frame, line = theirs[-1]
    key = "policy.name" if isinstance(frame.f_locals["self"], Policy) else "consumer.name"
    return (
        f"{key}: {frame.f_code.co_qualname} failed in {Path(frame.f_code.co_filename).name}, line {line}: "
        f"{type(error).__name__}: {error}\nFor the whole traceback, call sensor_sim.run from Python."
    )


def _stop(message: object, status: int = 2) -> NoReturn:
    typer.echo(f"sensor-sim: {message}", err=True)
    raise SystemExit(status)


def _skip_last_collection() -> None:
    """Collecting numba's and pandas' objects at exit would add a quarter to a short run.

    A run with torch is not short, and the libraries that torch loads report what is left as leaks.
    """
    if "torch" not in sys.modules:
        gc.freeze()


@contextmanager
def orderly_exit() -> Iterator[None]:
    """What a user can fix ends in a message. Only a bug of ours keeps its traceback."""
    atexit.register(_skip_last_collection)
    # Like Ctrl-C, so that unfinished files are removed.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except InputError as error:
        _stop(error)
    except MemoryError:
        _stop("Out of memory. Try fewer frames, a smaller array or larger patches.", status=1)
    except SystemExit as error:
        # Every command ends this way, and --help must not pay for importing the contracts.
        if "sensor_sim.consumers.contract" in sys.modules and (fault := _plugin_fault(error)):
            _stop(fault)
        raise
    except Exception as error:
        if fault := _plugin_fault(error):
            _stop(fault)
        if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
            name = os.fsencode(error.object.splitlines()[0][:500]).decode(errors="backslashreplace")
            _stop(
                f"The name '{name}' is not UTF-8, which results are written in. Rename that file or folder."
            )
        if isinstance(error, OSError):
            _stop(error)
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
