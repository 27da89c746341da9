"""Quoting for Hydra, so that users can type paths and column names as they are."""

import re
from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from diarisk.config.settings import ENCODED_KEY
from diarisk.errors import DiariskError

_PATHS = {"out", "data.path"}
_TEXT = _PATHS | {
    *("name", "model.by", "validation.column", "sweep.storage", "compute.scheduler"),
    *(
        f"data.{key}"
        for key in ("name", "sheet", "encoding", "source", "target", "positive", "negative", "id", "sex")
    ),
    *(f"data.{key}" for key in ("male", "time", "weight", "cluster", "strata")),
}
_LISTS = {
    "explain.dependence",
    *(
        f"data.{key}"
        for key in ("where", "sample", "predictors", "drop", "defines_outcome", "accept", "categorical")
    ),
    *(f"data.{key}" for key in ("zero_is_missing", "subgroups", "competing")),
}
_BY_COLUMN = re.compile(r"data\.(missing_codes|ranges|bands|units|rename|labels|score_items)\.(.+)")


def quoted(value: object) -> str:
    """Any Python value in Hydra's grammar."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(quoted, value))}]"
    if value is None or isinstance(value, bool | int | float):
        return "null" if value is None else repr(value)
    return QuotedString(str(value).replace("${", "\\${"), Quote.single).with_quotes()


def from_command_line(arguments: Sequence[str], multirun: bool = False) -> list[str]:
    overrides = [_override(argument, multirun) for argument in arguments]
    keys = {override.partition("=")[0] for override in overrides}
    return ["data=file", *overrides] if "data.path" in keys and "data" not in keys else overrides


def _override(argument: str, multirun: bool) -> str:
    key, sign, value = argument.partition("=")
    if not sign and not key.startswith("~"):
        raise DiariskError(
            f"{argument!r} is not of the form key=value. For a file, write data.path={argument}."
        )
    bare = key.lstrip("+")
    if entry := _BY_COLUMN.fullmatch(bare):
        is_list = entry[1] in ("missing_codes", "ranges", "bands")
        return (
            f"++data.{entry[1]}={{{_key(entry[2])}:{_list(value) if is_list else quoted(_unquoted(value))}}}"
        )
    if _BY_COLUMN.fullmatch(f"{bare}.key") and sign:
        return f"++{bare}={value}"
    if value == "null" or not sign:
        return argument
    if bare in _LISTS or (bare in ("data.positive", "data.negative", "data.time") and value.startswith("[")):
        return argument if multirun and "],[" in value else f"{key}={_list(value)}"
    if bare in _TEXT:
        several = (
            multirun
            and bare not in ("out", "sweep.storage")
            and not (bare in _PATHS and Path(value).exists())
        )
        return (
            f"{key}={','.join(quoted(_unquoted(part)) for part in (_split(value) if several else [value]))}"
        )
    return argument


def _key(name: str) -> str:
    """Hydra's grammar has no way to write most names as a key."""
    return ENCODED_KEY + _unquoted(name).encode().hex()


def _list(value: str) -> str:
    inner = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    return quoted([_unquoted(part) for part in _split(inner)])


def _split(text: str) -> list[str]:
    return [part.strip() for part in re.findall(r"""\s*'[^']*'|\s*"[^"]*"|[^,]+""", text) if part.strip()]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
