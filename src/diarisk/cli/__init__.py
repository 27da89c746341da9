"""The command line. It parses and prints, and loads no heavy library until the arguments are sound."""

import errno
import os
import re
import signal
import sys
from collections.abc import Sequence

from diarisk.cli.parser import parse
from diarisk.errors import DiariskError, redacted
from diarisk.garbage import collect_seldom


def run(arguments: Sequence[str]) -> int:
    """Exit codes: 0 done; 1 refused, an alarm, or partly failed; 2 the user's mistake; 130 interrupted."""
    given = parse(arguments)
    from diarisk.cli import verbs
    from diarisk.tracking.environment import our_mlflow_settings

    try:
        with our_mlflow_settings():
            return int(getattr(verbs, given.verb)(given) or 0)
    except BrokenPipeError:  # such as `diarisk predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if not (_disk_is_full(error) or isinstance(error, _mistakes())):
            raise
        print(f"diarisk: {_message(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("diarisk: interrupted.", file=sys.stderr)
        return 130


def _mistakes() -> tuple[type[Exception], ...]:
    """Ours, the disk's, and those of a server that refuses or goes away, if its library is loaded."""
    homes = {
        "mlflow.exceptions": "MlflowException",
        "optuna.exceptions": "StorageInternalError",
        "sqlalchemy.exc": "DatabaseError",
        "sqlite3": "DatabaseError",
    }
    theirs = [getattr(sys.modules[module], name) for module, name in homes.items() if module in sys.modules]
    return DiariskError, OSError, *theirs


def _disk_is_full(error: BaseException | None) -> bool:
    """Libraries wrap it in errors of their own, and cleaning up after it can fail again."""
    if error is None:
        return False
    full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "disk is full" in str(error)
    return full or _disk_is_full(error.__cause__ or error.__context__)


def _message(error: Exception) -> str:
    if _disk_is_full(error):
        return "The disk is full. Make room in the workspace and the temporary folder, and try again."
    if "disk I/O error" in str(error):
        return "The store in mlruns/ could not be written. Check the disk and any quota, and try again."
    return re.split(r"\n(\[SQL:|\(Background)", redacted(str(error)))[0]


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    collect_seldom()
    sys.exit(run(sys.argv[1:]))
