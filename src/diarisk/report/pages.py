"""Self-contained HTML pages. Everything that a template prints is escaped."""

from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from diarisk.data.scales import units_for
from diarisk.data.weighting import in_years, within
from diarisk.evaluation.evaluation import Evaluation
from diarisk.evaluation.metrics import TITLES
from diarisk.report import prose
from diarisk.scoring.flag import is_flagged


def _cell(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "–" if np.isnan(value) else f"{value:.3f}"
    return str(value)


_templates = Environment(
    loader=PackageLoader("diarisk.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"f": format, "cell": _cell, "p": lambda p: "<0.001" if p < 0.001 else _cell(p)}
_templates.globals |= {
    "TITLES": TITLES,
    "prose": prose,
    "is_flagged": is_flagged,
    "in_years": in_years,
    "within": within,
    "units_for": units_for,
}


def page(template: str, **content: Any) -> str:
    return _templates.get_template(f"{template}.html").render(**content)


def judged(evaluation: Evaluation, threshold: float) -> dict[str, Any]:
    """What the templates need of an evaluation."""
    scored, table = evaluation.scored, evaluation.curves.by_threshold
    prevalence = scored.prevalence
    usual = [0.01] * (prevalence < 0.03) + [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7]
    return {
        "evaluation": evaluation,
        "threshold": threshold,
        "prevalence": prevalence,
        "thousand": prose.Thousand.of(evaluation.metrics, prevalence),
        "thresholds": table[
            table.threshold.isin(usual) & table.flagged.between(0, 1, inclusive="neither")
        ].to_dict("records"),
    }
