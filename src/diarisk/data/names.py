"""Columns' names, and how a setting finds the column that it means."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

import yaml

from diarisk.data.cells import tidy
from diarisk.errors import unknown

_YAML_LITERAL = re.compile(r"yes|no|on|off|true|false|[0-9]([0-9_.:]*[0-9])?", re.IGNORECASE)
_MOST_COMMAS = 12


@lru_cache(maxsize=4096, typed=True)
def heading(name: object) -> str:
    """One spelling for a column's name."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


@lru_cache(maxsize=4096, typed=True)
def compact(name: object) -> str:
    """Like `heading`, but without the spaces and underscores in which two sites' names may differ."""
    return re.sub("[ _]", "", heading(name))


def words(name: str) -> list[str]:
    """The words of a column's name, without accents: `PatientID` and `patient_id` give the same."""
    spaced = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", spaced)))


def phrase(name: str) -> str:
    """The `words` of a name with a space between each, for a pattern to search."""
    return " ".join(words(name))


def find(name: str, columns: Iterable[str], setting: str) -> str:
    """The column that a setting names, in any letter case."""
    return find_all([name], columns, setting)[0]


def find_all(names: Sequence[str], columns: Iterable[str], setting: str) -> list[str]:
    """The columns in a setting's list, even if it was split at a name's comma or YAML made `NO` false."""
    if not names:
        return []
    columns = list(columns)
    known = {
        spelling(yaml.safe_load(column)): column for column in columns if _YAML_LITERAL.fullmatch(column)
    } | {spelling(column): column for column in columns}
    exact = {heading(column): column for column in columns}
    whole = list(rejoined(names, lambda name: spelling(name) in known))
    for name in whole:
        if spelling(name) not in known:
            raise unknown(f"column ({setting})", name, columns)
    return [exact.get(heading(name), known[spelling(name)]) for name in whole]


def rejoined(parts: Sequence[str], is_whole: Callable[[str], bool]) -> Iterator[str]:
    """The items of a list that was split at every comma. The longest run that is whole makes one item."""
    start = 0
    while start < len(parts):
        ends = range(min(len(parts), start + _MOST_COMMAS), start, -1)
        end = next((end for end in ends if is_whole(", ".join(parts[start:end]))), start + 1)
        yield ", ".join(parts[start:end])
        start = end


def spelling(name: object) -> str:
    """Like `heading`, but without the spaces round a comma, which a list loses."""
    return re.sub(" ?, ?", ",", heading(name))


def setting(key: str, column: str) -> str:
    """A setting such as `data.time=days`, ready to be pasted into a command."""
    return f"{key}={_shell_word(column)}"


def list_setting(key: str, items: Iterable[object]) -> str:
    """A setting such as `data.drop=[a,b]`, ready to be pasted into a command."""
    texts = dict.fromkeys(map(str, items))
    return f"{key}=[{','.join(map(_shell_word, texts))}]"


def column_setting(key: str, column: str, items: str) -> str:
    """A setting such as `data.ranges.bmi=[10,90]`, ready to be pasted into a command."""
    return f"{key}.{_shell_word(column)}=[{items}]"


def _shell_word(text: str) -> str:
    if re.fullmatch(r"[\w./+%-]+", text):
        return text
    return f"'{text}'" if re.search('["$`!]', text) and "'" not in text else f'"{text}"'
