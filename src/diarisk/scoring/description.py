"""A tree of parts as JSON and named arrays, and back."""

import pkgutil
from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from diarisk.data.sample import Array
from diarisk.errors import DiariskError
from diarisk.scoring import foreign, parts
from diarisk.scoring.foreign import Trust
from diarisk.scoring.parts.base import Part


@cache
def kinds() -> dict[str, type[Part]]:
    """The package's own parts. No name in a stored model causes an import."""
    for module in pkgutil.iter_modules(parts.__path__, f"{parts.__name__}."):
        import_module(module.name)
    return {
        kind: cls for kind, cls in Part.by_kind.items() if cls.__module__.startswith(f"{parts.__name__}.")
    }


def describe(value: Any, arrays: dict[str, Array]) -> Any:
    """The JSON of a part or of one of its fields. What is not plain goes into `arrays`."""

    def put(array: Array) -> str:
        arrays[name := str(len(arrays))] = array
        return name

    match value:
        case None | bool() | int() | float() | str():
            return value
        case np.generic():
            return value.item()
        case np.ndarray():
            return {"array": put(value)}
        case bytes():
            return {"bytes": put(np.frombuffer(value, np.uint8))}
        case tuple() | list():
            return [describe(item, arrays) for item in value]
        case dict():
            return {"named": {name: describe(item, arrays) for name, item in value.items()}}
    if type(value) in kinds().values():
        own = {field.name: describe(getattr(value, field.name), arrays) for field in fields(value)}
        return {"kind": value.kind} | own
    return {"skops": put(np.frombuffer(foreign.dumps(value), np.uint8))}


def build(description: Any, arrays: Mapping[str, Array], trust: Trust) -> Any:
    """The inverse of `describe`."""
    match description:
        case {"kind": kind, **own}:
            if kind not in kinds():
                raise DiariskError(f"The model has a part of an unknown kind, {kind!r:.40}. Upgrade diarisk.")
            return kinds()[kind](**{str(name): build(item, arrays, trust) for name, item in own.items()})
        case {"array": name}:
            return arrays[name]
        case {"bytes": name}:
            return arrays[name].tobytes()
        case {"named": items}:
            return {name: build(item, arrays, trust) for name, item in items.items()}
        case {"skops": name}:
            return foreign.loads(arrays[name].tobytes(), trust)
        case list():
            return tuple(build(item, arrays, trust) for item in description)
    return description
