"""Units of measurement. Pint converts them, and `conf/units.yaml` has the analytes."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import permutations
from tokenize import TokenError
from typing import Any, NamedTuple

import yaml

from diarisk.config.folders import standalone_file
from diarisk.config.standalone import Measure, UnitSettings
from diarisk.data.cells import tidy
from diarisk.data.names import phrase
from diarisk.errors import DiariskError

_IN_BRACKETS = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]+)[)\]]|(.*\S)\s*,\s*([^,]+)")
_UNIT = re.compile(r"[\w %/]{1,30}(\^[23])?")  # Pint would also work out 9**9**9


class Conversion(NamedTuple):
    factor: float = 1.0
    offset: float = 0.0

    def __call__(self, values: Any) -> Any:
        return self.factor * values + self.offset


def split_unit(name: str) -> tuple[str, str]:
    """A header's stem, and what could be its unit: as in `Glucose (mmol/L)`, `BMI, kg/m2` or `waist_cm`."""
    if parts := _IN_BRACKETS.fullmatch(name := unicodedata.normalize("NFKC", tidy(name))):
        return parts[1] or parts[3], parts[2] or parts[4]
    for suffix, unit in sorted(_settings().suffixes.items(), key=lambda item: -len(item[0])):
        if parts := re.fullmatch(rf"(.+)[_ ]{re.escape(suffix).replace('_', '[_ /]?')}", name, re.IGNORECASE):
            return parts[1], unit
    return name, ""


def unit_in(name: str) -> str:
    """The unit that a header ends in, if it does."""
    unit = split_unit(name)[1]
    return unit if unit in _settings().suffixes.values() or (unit and _parsed(_spelt(unit))) else ""


def conversion(name: str, given: str, wanted: str) -> Conversion:
    """From one unit to another, for the column of this name or label."""
    if _spelt(given) == _spelt(wanted):
        return Conversion()
    source, target = known_unit(given), known_unit(wanted)
    if _alike(source, target):
        return Conversion(_ratio(source, target))
    analytes = [measure.equal for measure in _measures(name) if measure.equal]
    for equal in analytes if len(analytes) == 1 else ():
        first, second = known_unit(equal.first), known_unit(equal.second)
        if _alike(source, second) and _alike(first, target):
            out = _ratio(first, target)
            return Conversion(_ratio(source, second) * equal.factor * out, equal.offset * out)
        if _alike(source, first) and _alike(second, target):
            out = _ratio(second, target) / equal.factor
            return Conversion(_ratio(source, first) * out, -equal.offset * out)
    raise DiariskError(
        f"{given} cannot be converted to {wanted} for {name}. Check the unit. If it is right, add the "
        "analyte to a copy of conf/units.yaml."
    )


def usual_conversions(name: str, wanted: str) -> Iterator[tuple[str, str, Conversion]]:
    """From each other unit in which this is often measured: to `wanted` or, if that is empty, to any."""
    for measure in _measures(name):
        pairs = [(one, wanted) for one in measure.units] if wanted else permutations(measure.units, 2)
        for given, target in pairs:
            with suppress(DiariskError):
                if (convert := conversion(name, given, target)) != Conversion():
                    yield given, target, convert


def _measures(name: str) -> list[Measure]:
    return [one for one in _settings().measures.values() if re.search(one.names, phrase(name))]


def _alike(a: Any, b: Any) -> bool:
    """Whether a plain factor lies between them. HbA1c's % and mmol/mol only seem to have one."""
    return bool(a == b or (a.dimensionality == b.dimensionality and not a.dimensionless))


def _ratio(source: Any, target: Any) -> float:
    return float((1.0 * source).m_as(target))


def known_unit(text: str) -> Any:
    if (unit := _parsed(_spelt(text))) is None:
        raise DiariskError(f"{text!r} is no unit that diarisk knows. Write it like mmol/L, mg/dL, cm or lb.")
    return unit


def _spelt(text: str) -> str:
    """Laboratories keep to no letter case, and write U or IU for the same."""
    typed, spellings = unicodedata.normalize("NFKC", tidy(text)).replace("μ", "u"), _settings().spellings
    plain = typed.casefold().replace("μ", "u").replace(" / ", "/")
    plain = spellings.get(typed) or spellings.get(plain, plain)
    return re.sub(r"\b([mu]?)i?u\b", r"\1U", plain).replace("mmhg", "mmHg").replace("kpa", "kPa")


@lru_cache(maxsize=256)
def _parsed(spelt: str) -> Any:
    import pint

    try:
        return _registry().parse_units(spelt) if _UNIT.fullmatch(spelt) else None
    except pint.PintError, ValueError, TypeError, AssertionError, ArithmeticError, TokenError:
        return None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _settings() -> UnitSettings:
    return _read(standalone_file("units").read_text(encoding="utf-8"))


@cache
def _read(text: str) -> UnitSettings:
    """Not through Hydra, which scoring does without."""
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(UnitSettings).validate_python(yaml.safe_load(text))
    except (ValidationError, yaml.YAMLError) as error:
        raise DiariskError(f"conf/units.yaml is wrong: {' '.join(str(error).split())[:200]}") from error
