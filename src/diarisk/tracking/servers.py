"""Finding out at once that a server is down, where its client would retry for minutes."""

import socket
from urllib.parse import urlsplit

import requests

from diarisk.errors import DiariskError, redacted

_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433, "tcp": 8786, "tls": 8786}
_SECONDS = 5


def require_reachable(url: str, what: str) -> None:
    try:
        parts = urlsplit(url if "://" in url else f"tcp://{url}")
        if parts.scheme in ("http", "https"):
            requests.get(f"{url.rstrip('/')}/health", timeout=_SECONDS)
        elif parts.hostname and (port := parts.port or _PORTS.get(parts.scheme.split("+")[0])):
            socket.create_connection((parts.hostname, port), _SECONDS).close()
    except requests.exceptions.SSLError:
        return  # it answered, and MLflow has certificate settings of its own
    except OSError, ValueError:
        raise DiariskError(
            f"Cannot reach {what} at {redacted(url)}. Check the address, and that it is running."
        ) from None
