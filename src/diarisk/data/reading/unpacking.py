"""A file's bytes, out of any archive or compression."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import IO

from diarisk.data.reading.limits import check_bytes
from diarisk.errors import DiariskError, listing

PACKED = (".zip", ".gz", ".bz2", ".xz")
# By signature, since R compresses its files without saying so in their names.
_OPENERS: dict[bytes, Callable[..., IO[bytes] | gzip.GzipFile]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def inner_name(path: PurePath) -> PurePath:
    """`cohort.csv` for `cohort.csv.gz`."""
    return PurePath(path.stem if path.suffix.lower() in PACKED else path.name)


def unpacked(path: Path) -> tuple[bytes, str]:
    """The content, and the ending that tells its format."""
    check_bytes(path.stat().st_size)
    content, name = path.read_bytes(), inner_name(path)
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            member = _only_member(archive)
            check_bytes(member.file_size)
            content, name = archive.read(member), inner_name(PurePath(member.filename))
    for signature, opener in _OPENERS.items():
        if content.startswith(signature):
            with opener(io.BytesIO(content)) as stream:
                content = _within_limit(stream)
    return content, name.suffix.lower()


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """macOS adds hidden files to every archive."""
    members = [
        one for one in archive.infolist() if not (one.is_dir() or PurePath(one.filename).name[0] == ".")
    ]
    if len(members) != 1:
        held = listing(one.filename for one in members) or "no file"
        raise DiariskError(f"it holds {held}, and not one table. Unpack it, and name the file to read")
    if members[0].flag_bits & 1:
        raise DiariskError("it needs a password. Unpack it first")
    return members[0]


def _within_limit(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        check_bytes(content.tell())
    return content.getvalue()
