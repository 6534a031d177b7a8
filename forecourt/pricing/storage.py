"""Writes nested dataclasses as a zip of JSON and plain arrays. Nothing in it is code."""

import datetime as dt
import io
import json
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from forecourt.errors import ForecourtError


def pack(record: Any, format: int) -> bytes:
    """Serialise a record. The first two bytes give the format's number."""
    arrays: list[np.ndarray] = []

    def encode(value: Any) -> Any:
        if is_dataclass(value):
            return {"$record": type(value).__name__} | {f.name: getattr(value, f.name) for f in fields(value)}
        if isinstance(value, dt.date):
            return {"$date": value.isoformat()}
        if isinstance(value, bytes):
            arrays.append(np.frombuffer(value, np.uint8))
            return {"$bytes": len(arrays) - 1}
        arrays.append(np.asarray(value))
        return {"$array": len(arrays) - 1}

    outline = np.frombuffer(json.dumps(record, default=encode).encode(), np.uint8)
    stored = io.BytesIO()
    np.savez_compressed(stored, *arrays, outline=outline, allow_pickle=False)
    return format.to_bytes(2) + stored.getvalue()


def unpack(stored: bytes, format: int, records: tuple[type, ...]) -> Any:
    """Read what `pack` wrote, building no classes but those in `records`.

    Older formats never reach this, since migrations convert them.
    """
    if int.from_bytes(stored[:2]) > format:
        raise ForecourtError("A newer Forecourt stored this model: upgrade Forecourt to use it.")
    classes = {record.__name__: record for record in records}

    def decode(value: dict[str, Any]) -> Any:
        match value:
            case {"$record": name, **members}:
                return classes[name](**members)
            case {"$date": day}:
                return dt.date.fromisoformat(day)
            case {"$bytes": number}:
                return arrays[f"arr_{number}"].tobytes()
            case {"$array": number}:
                return arrays[f"arr_{number}"]
        return value

    with np.load(io.BytesIO(stored[2:]), allow_pickle=False) as arrays:
        return json.loads(arrays["outline"].tobytes(), object_hook=decode)
