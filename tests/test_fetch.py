import shutil
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml
from helpers import PUBLIC, ROOT, command, needs_public_data, succeed

SETTINGS = yaml.safe_load((ROOT / "conf/fetch.yaml").read_text())


@pytest.fixture
def mirror():
    """A loopback server that `fetch` is pointed at. `answer` gives the bytes for a path."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            content = server.answer(self.path)
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content) + server.withheld))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.withheld = [], 0
        server.settings = SETTINGS | {"server": f"http://127.0.0.1:{server.server_port}"}
        Path("conf").mkdir()
        Path("conf/fetch.yaml").write_text(yaml.safe_dump(server.settings))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def files():
    return sorted(
        path.name for folder in ("data", ".cache") for path in Path(folder).rglob("*") if path.is_file()
    )


@pytest.mark.parametrize(
    ("content", "withheld", "words"),
    [(b"a,b", 0, "wrong checksum"), (b"a,b", 9, "Cannot download"), (b"", 0, "Cannot download")],
)
def test_a_bad_download_leaves_nothing(mirror, content, withheld, words):
    mirror.answer, mirror.withheld = lambda path: content, withheld
    ran = command("fetch")
    assert (ran.code, words in ran.err, files()) == (2, True, [])


def test_a_users_own_file_of_the_same_name_is_kept(mirror):
    mirror.answer = lambda path: b"public"
    entry = {"address": "x", "sha256": sha256(b"public").hexdigest()}
    Path("conf/fetch.yaml").write_text(yaml.safe_dump(mirror.settings | {"files": {"pima.csv": entry}}))
    Path("data").mkdir()
    Path("data/pima.csv").write_text("mine")
    assert "Move it away" in command("fetch").err
    assert Path("data/pima.csv").read_text() == "mine"


@needs_public_data
def test_fetch_builds_the_same_files_from_a_server_or_a_folder(mirror):
    named = {f"/{entry['address']}": PUBLIC / name for name, entry in SETTINGS["files"].items()}
    mirror.answer = lambda path: named.get(path, PUBLIC / "nhanes_raw" / Path(path).name).read_bytes()
    for flags in ([], ["--from", PUBLIC], []):
        succeed("fetch", *flags)
        assert len(mirror.asked) == 88
        found = sorted(Path("data").iterdir())
        assert [path.name for path in found] == [
            "early_stage.csv",
            "frankfurt.csv",
            "nagala.csv",
            "nhanes.csv",
            "pima.csv",
        ]
        for path in found:
            assert path.read_bytes() == (PUBLIC / path.name).read_bytes()
            path.unlink()
    assert any(path.endswith("/Laboratory/GLU_J.xpt.gz") for path in mirror.asked)


@needs_public_data
def test_a_folder_may_lack_nagala():
    Path("copies").mkdir()
    Path("data").mkdir()
    shutil.copy(PUBLIC / "nhanes.csv", "data")
    for name in ("pima.csv", "frankfurt.csv", "early_stage.csv"):
        shutil.copy(PUBLIC / name, "copies")
    assert "nagala" not in succeed("fetch", "--from", "copies").out
    assert len(list(Path("data").iterdir())) == 4
    assert "Run `diarisk fetch`" in command("audit", "data=nagala").err
