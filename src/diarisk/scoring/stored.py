"""The stored format: `card.json`, `model.json` and `arrays.npz`. Loading runs no code from the folder."""

import io
import json
import zipfile
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from diarisk.data.column import Column
from diarisk.data.eligibility import Criterion, Eligibility
from diarisk.data.outcome import Outcome
from diarisk.data.sample import Array
from diarisk.data.schema import Schema
from diarisk.data.weighting import Weighting
from diarisk.errors import DiariskError
from diarisk.scoring import format_1
from diarisk.scoring.card import Card
from diarisk.scoring.description import build, describe
from diarisk.scoring.foreign import Trust
from diarisk.scoring.predictor import Predictor

FORMAT = 2
_TOLERANCE = 1e-7  # in risk; another processor may round otherwise


def write(predictor: Predictor, folder: Path) -> None:
    arrays: dict[str, Array] = {}
    rows = _made_up_rows(predictor)
    content = {
        "threshold": predictor.threshold,
        "model": predictor.model,
        "background": predictor.background,
        "check_rows": rows,
        "check_risks": expit(predictor.model.log_odds(rows)).tolist(),
    }
    model = {"schema": asdict(predictor.schema)} | {
        key: describe(one, arrays) for key, one in content.items()
    }
    np.savez_compressed(packed := io.BytesIO(), allow_pickle=False, **arrays)
    files = {"model.json": json.dumps(model, indent=1).encode(), "arrays.npz": packed.getvalue()}
    card = asdict(predictor.card)
    header = {
        "format": FORMAT,
        "sha256": {name: _checksum(one) for name, one in files.items()},
        "card": card,
        "card_sha256": _checksum(json.dumps(card).encode()),
    }
    for name, one in (files | {"card.json": json.dumps(header, indent=2).encode()}).items():
        (folder / name).write_bytes(one)


def read(folder: Path, trust: Trust) -> Predictor:
    """A model of this format or of any earlier one."""
    try:
        header = json.loads((folder / "card.json").read_bytes())
        if header["format"] > FORMAT:
            raise DiariskError(
                f"This model has format {header['format']}, and this diarisk reads up to {FORMAT}. "
                "Upgrade diarisk."
            )
        if header["format"] > 1 or "card_sha256" in header:
            _checked(json.dumps(header["card"]).encode(), header["card_sha256"])
        card = Card.from_json(header["card"])
        if header["format"] == 1:
            return format_1.migrated(
                _checked((folder / "model.skops").read_bytes(), header["sha256"]), card, trust
            )
        model, arrays = (
            _checked((folder / name).read_bytes(), header["sha256"][name])
            for name in ("model.json", "arrays.npz")
        )
        return _predictor(
            json.loads(model), dict(np.load(io.BytesIO(arrays), allow_pickle=False)), card, trust
        )
    except DiariskError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile) as error:
        raise DiariskError(
            f"The model is damaged, or is not diarisk's ({str(error)[:100]}). Restore it, or train again."
        ) from error


def _predictor(stored: dict[str, Any], arrays: dict[str, Array], card: Card, trust: Trust) -> Predictor:
    content = {key: build(one, arrays, trust) for key, one in stored.items() if key != "schema"}
    risks = expit(content["model"].log_odds(content["check_rows"]))
    if not np.allclose(risks, content["check_risks"], rtol=0, atol=_TOLERANCE):
        raise DiariskError(
            "The model gives other risks here than when it was stored, so it is not safe to use. "
            "Install the versions in its card.json, or train again."
        )
    return Predictor(
        _schema(stored["schema"]), content["model"], content["threshold"], content["background"], card
    )


def _schema(stored: dict[str, Any]) -> Schema:
    def frozen(entry: dict[str, Any]) -> dict[str, Any]:
        return {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}

    fields = frozen(stored)
    fields["columns"] = tuple(Column(**frozen(column)) for column in stored["columns"])
    fields["outcome"] = Outcome(**frozen(stored["outcome"]))
    fields["weighting"] = Weighting(**frozen(stored.get("weighting", {})))
    criteria = stored.get("eligibility", {}).get("criteria", ())
    fields["eligibility"] = Eligibility(
        tuple(Criterion(one["condition"], Column(**frozen(one["column"]))) for one in criteria)
    )
    return Schema(**fields)


def _made_up_rows(predictor: Predictor) -> Array:
    """Typical profiles, every column at its lowest and at its highest, and profiles with gaps."""
    schema, typical = predictor.schema, predictor.background[::4][:8]
    ends = np.array([column.seen or (0, len(column.levels) - 1) for column in schema.columns]).T
    gaps = np.arange(len(schema.columns)) % max(len(typical), 2) == np.arange(len(typical))[:, None]
    return np.vstack(
        [typical, ends, np.where(gaps & ~np.isin(schema.names, schema.required), np.nan, typical)]
    )


def _checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def _checked(content: bytes, checksum: str) -> bytes:
    if _checksum(content) != checksum:
        raise ValueError("its checksum does not match")
    return content
