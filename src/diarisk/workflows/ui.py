"""`diarisk ui`: the MLflow UI on the workspace's store, on loopback."""

import os
import sys

from diarisk.errors import DiariskError, redacted
from diarisk.serve.listening import listening_socket
from diarisk.workflows.train import tidied_store


def ui_command(port: int) -> tuple[list[str], dict[str, str]]:
    """The command and its environment. One worker and no job runner start in a quarter of the usual time."""
    store = tidied_store()
    if store.uri.startswith("http"):
        raise DiariskError(
            f"MLFLOW_TRACKING_URI names a server, which has its own UI: open {redacted(store.uri)}."
        )
    listening_socket("127.0.0.1", port).close()
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    settings = {"MLFLOW_BACKEND_STORE_URI": store.uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    settings |= {
        "PYTHONWARNINGS": "ignore",
        "MLFLOW_LOGGING_LEVEL": "CRITICAL",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
    }
    return [*command, "--no-serve-artifacts", "--uvicorn-opts", "--log-level warning"], {
        **os.environ,
        **settings,
    }
