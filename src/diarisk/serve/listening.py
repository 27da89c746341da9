"""Taking a port before anything slow is started."""

import socket

from diarisk.errors import DiariskError


def listening_socket(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise DiariskError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener
