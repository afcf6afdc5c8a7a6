"""Results as bytes, for the cache, with no pickle.

An entry holds the raw bytes of its arrays, then one line of JSON that describes the result, then a checksum.
"""

import dataclasses
import io
import json
import math
import sys
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from sensor_sim.tasks.contract import Task

_CHECKSUM_BYTES = 8
_JSON_SCALARS = (str, int, float, bool, type(None))


def pack(tree: Any) -> bytes:
    """Takes numbers, text, lists, tuples, dicts, bytearrays, arrays, tables, dataclasses and tasks.

    Raises TypeError for anything else, as it would not come back the same.
    """
    packed = io.BytesIO()

    def encoded(value: Any) -> Any:
        """Scalars and lists are JSON's own. Anything else is an object that names its `kind`."""
        kind = type(value)
        if kind in _JSON_SCALARS:
            return value
        if kind is list:
            return [encoded(item) for item in value]
        if kind is tuple:
            return {"kind": "tuple", "items": encoded(list(value))}
        if kind is dict:
            return {"kind": "dict", "keys": encoded(list(value)), "values": encoded(list(value.values()))}
        if kind is bytearray:
            return {"kind": "bytearray", "offset": packed.tell(), "length": packed.write(value)}
        if kind is pd.DataFrame:
            columns = {name: column.to_numpy() for name, column in value.items()}
            listed = {name: one.tolist() for name, one in columns.items() if one.dtype.hasobject}
            return {"kind": "table", "columns": encoded(columns | listed)}
        if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind not in "OV":
            place = {"shape": value.shape, "dtype": value.dtype.str, "offset": packed.tell()}
            packed.write(np.ascontiguousarray(value))
            return {"kind": "array" if kind is np.ndarray else "scalar"} | place
        return {"kind": f"{kind.__module__}:{kind.__qualname__}", "fields": encoded(_fields(value))}

    description = json.dumps(encoded(tree))
    packed.write(b"\n")
    packed.write(description.encode())
    packed.write(xxhash.xxh3_64_digest(packed.getbuffer()))
    return packed.getvalue()  # CPython hands its buffer over, so the arrays have been copied only once


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, Task):
        return vars(record)
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def unpack(packed: bytes) -> Any:
    """Raises ValueError if the bytes are damaged."""
    body, checksum = memoryview(packed)[:-_CHECKSUM_BYTES], packed[-_CHECKSUM_BYTES:]
    if xxhash.xxh3_64_digest(body) != checksum:
        raise ValueError("the checksum does not match")
    description = packed[packed.rindex(b"\n", 0, len(body)) + 1 : len(body)]

    def decoded(node: dict[str, Any]) -> Any:
        match node["kind"]:
            case "tuple":
                return tuple(node["items"])
            case "dict":
                return dict(zip(node["keys"], node["values"], strict=True))
            case "bytearray":
                return bytearray(body[node["offset"] : node["offset"] + node["length"]])
            case "table":
                return pd.DataFrame(node["columns"])
            case "array":
                flat = np.frombuffer(body, node["dtype"], math.prod(node["shape"]), node["offset"])
                return flat.reshape(node["shape"]).copy()
            case "scalar":
                return np.frombuffer(body, node["dtype"], 1, node["offset"])[0]
        return _record(node["kind"], node["fields"])

    return json.loads(description, object_hook=decoded)


def _record(class_name: str, fields: dict[str, Any]) -> Any:
    """An entry can neither import a module nor run a constructor."""
    module, _, name = class_name.partition(":")
    kind = getattr(sys.modules.get(module), name, None)
    if not (isinstance(kind, type) and (dataclasses.is_dataclass(kind) or issubclass(kind, Task))):
        raise ValueError(f"{class_name} is unknown")
    record = object.__new__(kind)
    for field, value in fields.items():
        object.__setattr__(record, field, value)  # it may be frozen
    return record
