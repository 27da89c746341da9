"""`diarisk serve`."""

import threading
from collections.abc import Callable, Collection

import uvicorn

from diarisk.errors import DiariskError
from diarisk.parallel import one_thread
from diarisk.serve.app import create_app
from diarisk.serve.following import Following
from diarisk.serve.guard import is_loopback
from diarisk.serve.listening import listening_socket

_SHORTEST_TOKEN = 16


def serve(
    model: str,
    host: str,
    port: int,
    token: str | None,
    announce: Callable[[str], None],
    waive: Collection[str] = (),
) -> None:
    if (token or not is_loopback(host)) and len(token or "") < _SHORTEST_TOKEN:
        raise DiariskError(
            f"Serving on {host} takes a secret of {_SHORTEST_TOKEN} or more characters in DIARISK_TOKEN."
        )
    following = Following(model, waive)
    config = uvicorn.Config(create_app(following, token), access_log=False, log_level="warning")
    threading.Thread(target=following.watch, daemon=True).start()
    try:
        with listening_socket(host, port) as listener, one_thread():
            announce(
                f"Serving {following.current.label} at http://{host}:{listener.getsockname()[1]}. Stop it "
                "with Ctrl+C."
            )
            uvicorn.Server(config).run([listener])
    finally:
        following.stopped.set()
