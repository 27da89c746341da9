"""The one exception that diarisk raises on purpose, and the wording of its messages."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import SupportsIndex


class DiariskError(ValueError):
    """Something that the user can put right. The message gives the cause and the fix."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items for a message, cutting a long list short. An item that holds a comma is quoted."""
    words = [f'"{text}"' if "," in text and text[0] not in "'\"" else text for text in map(str, items)]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def unknown(what: str, value: object, valid: Iterable[object]) -> DiariskError:
    """The error for a name that is not among the valid ones."""
    names = [str(name) for name in valid]
    near = get_close_matches(str(value), names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return DiariskError(f"There is no {what} {value!r}.{hint} Choose from: {listing(names, 30) or 'none'}.")


def counted(number: SupportsIndex, noun: str, plural: str = "") -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def redacted(text: str) -> str:
    """The text without the password of any URL in it."""
    return re.sub(r"(?i)(password=)[^&\s]+", r"\1***", re.sub(r"(://[^:/@\s]*:)\S*@", r"\1***@", text))
