"""The migration of a user's own decision trees from scikit-learn 1.9, whose nodes 1.10 cannot read.

The newer trees can split on categories. The older ones get the fields that say that they do not.
"""

import io
import json
import zipfile
from typing import Any

import numpy as np

from diarisk.data.sample import Array

State = dict[str, Any]
_NEW_ATTRIBUTES = ("categorical_features", "is_categorical_", "_preprocessor")
_NUMERIC_SPLIT, _LEAF, _NO_CATEGORIES = 0, -1, -1


def with_current_trees(content: bytes) -> bytes:
    """A skops file as it is, but for any such trees."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}

    def stored(name: str, array: Array) -> State:
        np.save(packed := io.BytesIO(), array)
        files[name] = packed.getvalue()
        return _node("NdArrayNode", "numpy", "ndarray", type="numpy", file=name)

    def migrated(state: State) -> State:
        if state.get("__loader__") == "TreeNode":
            if len(arguments := state["__reduce__"]["args"]["content"]) == 3:
                width, attributes = int(arguments[0]["content"]), state["content"]["content"]
                nodes = np.load(io.BytesIO(files[name := attributes["nodes"]["file"]]), allow_pickle=False)
                attributes["nodes"] = stored(f"current_{name}", _current_nodes(nodes))
                arguments.append(stored(f"categories_{width}.npy", np.full(width, _NO_CATEGORIES)))
        elif state.get("__loader__") == "ObjectNode" and "ccp_alpha" in state.get("content", {}).get(
            "content", ()
        ):
            _add_attributes(state["content"])  # of a tree, or of an ensemble of them
        return state

    files["schema.json"] = json.dumps(json.loads(files["schema.json"], object_hook=migrated)).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, one in files.items():
            archive.writestr(name, one)
    return packed.getvalue()


def _current_nodes(nodes: Array) -> Array:
    from sklearn.tree._tree import NODE_DTYPE

    current = np.zeros(len(nodes), NODE_DTYPE)
    for field in nodes.dtype.names or ():
        current[field] = nodes[field]
    current["split_kind"] = np.where(nodes["left_child"] < 0, _LEAF, _NUMERIC_SPLIT)
    return current


def _add_attributes(attributes: State) -> None:
    for name in _NEW_ATTRIBUTES:
        if name not in attributes["content"]:
            attributes["content"][name] = _node("JsonNode", "builtins", "str", content="null", is_json=True)
            attributes["key_types"]["content"].append(_node("TypeNode", "builtins", "str"))


def _node(loader: str, module: str, name: str, **fields: object) -> State:
    return {"__loader__": loader, "__module__": module, "__class__": name, **fields}
