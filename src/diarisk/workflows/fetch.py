"""`diarisk fetch`: the public datasets, checked, in `data/`. Downloads are kept in a cache."""

from hashlib import sha256
from pathlib import Path

import requests

from diarisk import progress
from diarisk.config.compose import read_file
from diarisk.config.standalone import FetchSettings
from diarisk.data.reading.nhanes import FOLDERS, build_nhanes
from diarisk.data.reading.sources import FOLDER
from diarisk.errors import DiariskError, redacted
from diarisk.files import replacing, writable_folder

CACHE = Path(".cache/downloads")
_MOST_BYTES = 2**26


def fetch(source: Path | None = None) -> list[Path]:
    """With `source`, the files come from that folder or any folder in it, and the network is not touched."""
    if source and not source.is_dir():
        raise DiariskError(f"There is no folder {source}. Check the path.")
    settings = read_file("fetch", FetchSettings)
    writable_folder(CACHE)
    wanted = {
        name: entry
        for name, entry in settings.files.items()
        if not (source and entry.optional and not _copies(name, source))
    }
    for name, entry in wanted.items():
        if not _is_sound(FOLDER / name, entry.sha256):
            _put(name, _obtain(name, f"{settings.server}/{entry.address}", entry.sha256, source).read_bytes())
    nhanes = settings.nhanes
    if not _is_sound(FOLDER / "nhanes.csv", nhanes.sha256):
        raw = {
            name: _obtain(
                name,
                f"{settings.server}/{nhanes.address}/{FOLDERS[name.split('_')[0]]}/{name}",
                checksum,
                source,
            )
            for name, checksum in progress.track(settings.nhanes_files.items(), "NHANES files")
        }
        with progress.step("Building nhanes.csv"):
            built = build_nhanes(raw).encode()
        if sha256(built).hexdigest() != nhanes.sha256:
            raise DiariskError(
                "nhanes.csv came out with the wrong checksum. Install the versions in constraints.txt."
            )
        _put("nhanes.csv", built)
    return [FOLDER / name for name in (*wanted, "nhanes.csv")]


def _is_sound(path: Path, checksum: str) -> bool:
    return path.is_file() and sha256(path.read_bytes()).hexdigest() == checksum


def _put(name: str, content: bytes) -> None:
    """The draft lies outside `data/`, where DVC would take it for data. A file that differs is kept."""
    if (path := FOLDER / name).exists():
        raise DiariskError(f"{path} is not the public file of that name. Move it away, and fetch again.")
    with replacing(
        path, CACHE if CACHE.stat().st_dev == writable_folder(FOLDER).stat().st_dev else None
    ) as draft:
        draft.write_bytes(content)


def _copies(name: str, source: Path) -> list[Path]:
    return [path for pattern in (name, f"*/{name}") for path in source.glob(pattern)]


def _obtain(name: str, url: str, checksum: str, source: Path | None) -> Path:
    if source:
        copies = _copies(name, source)
        if sound := next((path for path in copies if _is_sound(path, checksum)), None):
            return sound
        raise DiariskError(f"{copies[0]} has the wrong checksum." if copies else f"{source} has no {name}.")
    if not _is_sound(cached := CACHE / name, checksum):
        with progress.step(name), replacing(cached) as draft:
            draft.write_bytes(_download(url))
            if not _is_sound(draft, checksum):
                raise DiariskError(f"{name} came with the wrong checksum, and was discarded. Try again.")
    return cached


def _download(url: str) -> bytes:
    content = bytearray()
    try:
        with requests.get(url, stream=True, timeout=30) as response:
            response.raise_for_status()
            for block in response.iter_content(2**20):
                content += block
                if len(content) > _MOST_BYTES:
                    break
    except requests.RequestException as error:
        raise DiariskError(
            f"Cannot download {redacted(url)} ({type(error).__name__}). Check the network and try again, "
            "or use `diarisk fetch --from DIR`."
        ) from error
    return bytes(content)
