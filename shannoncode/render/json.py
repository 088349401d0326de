"""Records as strict JSON, in which an infinite value is the string "inf"."""

import dataclasses
import json
import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value) if field.repr}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, bool | str | None):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(float(value))
    return str(value)


def to_json(record: object) -> str:
    """A field that is left out of the record's repr is left out here too."""
    return json.dumps(_plain(record), indent=2, allow_nan=False)
