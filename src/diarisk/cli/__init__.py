"""The command line. It parses and prints, and loads no heavy library until the arguments are sound."""

import os
import signal
import sys
from collections.abc import Sequence

from diarisk.cli.parser import parse
from diarisk.errors import DiariskError, redacted
from diarisk.garbage import collect_seldom


def run(arguments: Sequence[str]) -> int:
    """Exit codes: 0 done; 1 refused by the gate, or partly failed; 2 the user's mistake; 130 interrupted."""
    given = parse(arguments)
    from diarisk.cli import verbs

    try:
        return int(getattr(verbs, given.verb)(given) or 0)
    except BrokenPipeError:  # such as `diarisk predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except _mistakes() as error:
        print(f"diarisk: {redacted(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("diarisk: interrupted.", file=sys.stderr)
        return 130


def _mistakes() -> tuple[type[Exception], ...]:
    """Ours, the disk's, and those of a server that refuses or goes away, if its library is loaded."""
    homes = {
        "mlflow.exceptions": "MlflowException",
        "optuna.exceptions": "StorageInternalError",
        "sqlalchemy.exc": "OperationalError",
    }
    theirs = [getattr(sys.modules[module], name) for module, name in homes.items() if module in sys.modules]
    return DiariskError, OSError, *theirs


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    collect_seldom()
    sys.exit(run(sys.argv[1:]))
