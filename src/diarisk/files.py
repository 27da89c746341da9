"""Writing files so that an interrupted command never leaves half of one."""

import json
import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from diarisk.errors import DiariskError


def writable_folder(path: Path) -> Path:
    """Create the folder and prove that it takes files, before any work is spent on filling it."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise DiariskError(f"Cannot write to {path}: {error.strerror}. Choose another folder.") from error
    return path


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` once the block has finished.

    The draft lies beside `path`, or in `scratch`, which must be on the same file system.
    """
    writable_folder(path.parent)
    draft = (scratch or path.parent) / f".draft-{os.getpid()}-{path.name}"
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, content: object) -> None:
    """Write strict JSON: a figure that is not defined is `null`."""
    write_text(path, json.dumps(finite(content), indent=2, ensure_ascii=False) + "\n")


def finite(content: object) -> object:
    if isinstance(content, dict):
        return {key: finite(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [finite(value) for value in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content
