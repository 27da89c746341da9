"""Reading the attributes of objects in a skops file, without skops and without their classes."""

import io
import json
import zipfile
from typing import Any

import numpy as np

from diarisk.scoring import foreign
from diarisk.scoring.foreign import Trust

State = dict[str, Any]


class SkopsFile:
    def __init__(self, content: bytes, trust: Trust) -> None:
        self.archive, self.trust = zipfile.ZipFile(io.BytesIO(content)), trust
        self.root: State = json.loads(self.archive.read("schema.json"))

    def value(self, state: State) -> Any:
        """Plain values, containers and arrays as themselves, and anything else as a `StoredObject`."""
        match state["__loader__"]:
            case "JsonNode":
                return json.loads(state["content"])
            case "ListNode" | "TupleNode":
                return tuple(map(self.value, state["content"]))
            case "DictNode":
                return {key: self.value(item) for key, item in state["content"].items()}
            case "NdArrayNode":
                return np.load(io.BytesIO(self.archive.read(state["file"])), allow_pickle=False)[()]
            case "BytesNode":
                return self.archive.read(state["file"])
        return StoredObject(self, state)


class StoredObject:
    def __init__(self, file: SkopsFile, state: State) -> None:
        self.file, self.state = file, state
        self.class_path = f"{state['__module__']}.{state['__class__']}"

    def __getitem__(self, name: str) -> Any:
        return self.file.value(self.state["content"]["content"][name])

    def attributes(self) -> dict[str, Any]:
        return dict(self.file.value(self.state["content"]))

    def restored(self) -> Any:
        """The object itself, which skops loads from a file that holds nothing else."""
        schema = json.dumps({key: self.file.root[key] for key in ("protocol", "_skops_version")} | self.state)
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("schema.json", schema)
            for name in self.file.archive.namelist():
                if f'"{name}"' in schema:
                    archive.writestr(name, self.file.archive.read(name))
        return foreign.loads(content.getvalue(), self.file.trust)
