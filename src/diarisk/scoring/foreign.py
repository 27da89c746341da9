"""A user's own classifier or learner. It is the one thing that is stored as an object, by skops."""

import zipfile
from collections.abc import Callable
from typing import Any

from diarisk.errors import DiariskError, listing
from diarisk.scoring.old_trees import with_current_trees
from diarisk.scoring.parts.base import Part

# Gives the classes that the user trusts. It is called only for a model that holds a foreign object.
Trust = Callable[[], list[str]]
_PARTS_IN_FORMAT_1 = ("diarisk.models.encoding.Encoding", "diarisk.models.forest.Forest")


def dumps(value: object) -> bytes:
    import skops.io

    content: bytes = skops.io.dumps(value, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    return content


def loads(content: bytes, trust: Trust) -> Any:
    import skops.io

    trusted = [*trust(), *map(class_path, Part.by_kind.values()), *_PARTS_IN_FORMAT_1]
    if strange := sorted(set(skops.io.get_untrusted_types(data=content)) - set(trusted)):
        raise DiariskError(
            f"The model holds types that are not on the allow-list: {listing(strange)}. "
            "If they are your own and you trust them, list them under `types` in conf/trust.yaml."
        )
    try:
        return skops.io.loads(with_current_trees(content), trusted=trusted)
    except (ImportError, AttributeError) as error:
        raise DiariskError(
            f"The model needs a class that cannot be imported ({error}). Install its package."
        ) from error


def class_path(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"
