"""Columns that are only known once follow-up has ended: how long it lasted, and who died."""

import re

import numpy as np
from scipy.special import expit

from diarisk.data.column import Column
from diarisk.data.names import words
from diarisk.data.sample import Array

_TIME = r"time|zeit|tiempo|tempo|temps|tijd|tid|время|时间|時間"
_SPAN = (
    rf"{_TIME}|t|days?|weeks?|months?|years?|yrs?|duration|length|period|tage|monate|jahre|dauer"
    r"|dias|meses|anos|duracion|duracao|jours|mois|annees|duree|giorni|mesi|anni|durata|dagen|jaren"
)
_END = r"event|outcome|end\b|exit|censor|death|dth|diab|dm\b|t2d|onset|incid|diagnosis"
_FOLLOW_UP = re.compile(
    r"follow\w* ?up|\bfollow(ed)?\b|nachbeob|nachverfolg|beobachtungs|seguim|acompanham|\bsuivi|opvolg"
    r"|uppfolj|oppfølg|opfølg|seuranta|takip|obserwacj|наблюден|随访|隨訪|追跡|追踪|観察期間|추적"
    rf"|\b(fup?|surv|survival|obs|observation|person|personen) ?(?!t\b)({_SPAN})\b"
    rf"|\b({_SPAN}) ?(fup?|surv|at risk|in study|observed)\b"
    rf"|\b({_SPAN}) (to|until|till|bis|hasta|ate) (\w+ )?({_END})|\btime(2|to)?({_END})"
    r"|\b(tte|stime|tstop|lenfol|permth|p ?years|pyrs?)\b|\bage (at )?(exit|end\b|censor)|\bexit (age|time)"
)
_DEATH = re.compile(
    r"\b(death|died|dead|dth|deceased|mortality|mortstat|vital status|censor\w*|(ver|ge)storben"
    r"|muerte|fallecid\w|defuncion|obito|deces|decede\w*|morte|overleden)\b|死亡|사망|смерт"
)
_SOMEONE_ELSE = re.compile(
    r"father|mother|parent|famil|sibling|brother|sister|spouse|partner|child|infant|neonat|perinat|fo?etal"
    r"|\bfh\b|histor"
)
_CLEARLY = 6.0  # in log-likelihood: about 400 times as likely


def names_a_duration(name: str) -> bool:
    return any(re.fullmatch(_SPAN, word) for word in words(name))


def names_follow_up(name: str) -> bool:
    return _FOLLOW_UP.search(" ".join(words(name))) is not None


def names_own_death(name: str) -> bool:
    text = " ".join(words(name))
    return bool(_DEATH.search(text) and not _SOMEONE_ELSE.search(text))


def is_follow_up(column: Column, values: Array, y: Array) -> bool:
    """Whether a predictor is the time for which each patient was followed.

    Its behaviour is enough. A name that says only `time` or `days` needs less, as a duration that is known at
    baseline says what it is of.
    """
    if names_follow_up(column.name):
        return True
    present = ~np.isnan(values)
    times, y = values[present], y[present]
    if column.levels or min(y.sum(), len(y) - y.sum()) < 10 or len(np.unique(times)) < 5:
        return False
    if times.min() < 0 or np.mean(times == 0) >= 0.1 or times.min() > times.max() / 4:
        return False
    cases, others = times[y == 1], times[y == 0]
    parts = [word for word in words(column.name) if not word.isdigit()]
    if parts and all(
        re.fullmatch(rf"{_SPAN}|in|total|study|[a-z]{{1,3}}time|os|[dper]fs", word) for word in parts
    ):
        error = times.std() * np.sqrt(1 / len(cases) + 1 / len(others))
        if others.mean() - cases.mean() > 2 * error or any(re.fullmatch(_TIME, word) for word in parts):
            return True
    # Follow-up runs from near zero to a closing date, where a measurement tails off.
    if times.min() > times.max() / 10 or np.mean(others > 0.8 * times.max()) < 0.08:
        return False
    early = np.sum(cases < np.quantile(others, 0.01, method="lower"))
    return bool(early >= max(12, 0.15 * len(cases)) or _evidence_of_censoring(times, y) > _CLEARLY)


def _evidence_of_censoring(times: Array, y: Array) -> float:
    """The log-likelihood ratio of two accounts of the share of cases among the times in each band.

    In a follow-up, cases arise in proportion to the time at risk in the band. With an honest predictor their
    share just changes smoothly. Each account has a trend.
    """
    edges = np.linspace(times.min(), times.max(), 1 + min(12, len(np.unique(times))))
    cases, rows = np.histogram(times[y == 1], edges)[0], np.histogram(times, edges)[0]
    at_risk = np.diff([np.minimum(times, edge).sum() for edge in edges]) / np.maximum(rows, 1)
    place = np.linspace(-1, 1, len(rows))[:, None]
    followed = _log_likelihood(cases, rows, place ** [0, 1], np.log(at_risk / at_risk.mean()))
    return followed - _log_likelihood(cases, rows, place ** [0, 1, 2], np.zeros(len(rows)))


def _log_likelihood(cases: Array, rows: Array, trends: Array, offset: Array) -> float:
    """Of a logistic regression on the bands, by Newton's method."""
    slopes = np.zeros(trends.shape[1])
    for _ in range(25):
        share = expit(offset + trends @ slopes)
        curvature = (trends.T * rows * share * (1 - share)) @ trends + 1e-6 * np.eye(len(slopes))
        slopes += np.clip(np.linalg.solve(curvature, trends.T @ (cases - rows * share)), -1, 1)
    log_odds = offset + trends @ slopes
    return float(cases @ log_odds - rows @ np.logaddexp(0, log_odds))
