"""Columns that are only known once follow-up has ended: how long it lasted, and who died."""

import re
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from diarisk.data.column import Column
from diarisk.data.names import phrase, words
from diarisk.data.sample import Array

_TIME = r"time|zeit|tiempo|tempo|temps|tijd|tid|время|时间|時間"
_SPAN = (
    rf"{_TIME}|t|days?|weeks?|months?|years?|yrs?|duration|dur|length|period|tage|monate|jahre|dauer"
    r"|dias|meses|anos|duracion|duracao|jours|mois|annees|duree|giorni|mesi|anni|durata|dagen|jaren"
)
_END = r"event|outcome|end\b|exit|censor|death|dth|diab|dm\b|t2d|onset|incid|diagnosis"
_FOLLOW_UP = re.compile(
    r"follow\w* ?up|\bfollow(ed)?\b|nachbeob|nachverfolg|beobachtungs|seguim|acompanham|\bsuivi|opvolg"
    r"|uppfolj|oppfølg|opfølg|seuranta|takip|obserwacj|наблюден|随访|隨訪|追跡|追踪|観察期間|추적"
    rf"|\b(fup?|surv|survival|obs|observation|person|personen) ?(?!t\b)({_SPAN})\b"
    rf"|\b({_SPAN}) ?(fup?|surv|at risk|in study|observed)\b"
    rf"|\b({_SPAN}) (to|until|till|bis|hasta|ate) (\w+ )?({_END})|\btime(2|to)?({_END})"
    rf"|^({_END})\w* (time|days|months)$|^(end|last (contact|visit|seen)) (year|day|month)"
    r"|\b(tte|stime|tstop|lenfol|permth|p ?years|pyrs?)\b|\bage (at )?(exit|end\b|censor)|\bexit (age|time)"
)
_BARE = re.compile(rf"{_SPAN}|in|total|study|[a-z]{{1,3}}time|os|[dper]fs")
_DEATH = re.compile(
    r"\b(death|died|dead|alive|exitus|dth|deceased|mortality|mortstat|vital status|censor\w*|(ver|ge)storben"
    r"|muerte|fallecid\w|defuncion|obito|deces|decede\w*|morte|overleden)\b|死亡|사망|смерт"
)
_SOMEONE_ELSE = re.compile(
    r"father|mother|parent|famil|sibling|brother|sister|spouse|partner|child|infant|neonat|perinat|fo?etal"
    r"|\b(fh|fam|hx)\b|histor"
)
_BEFOREHAND = re.compile(r"\b(prior|previous|past|before|willing|interest\w*|consent\w*)\b")
POSSIBLE, CLEAR = np.log(3), np.log(100)
_BANDS = 24


def names_a_duration(name: str) -> bool:
    return any(re.fullmatch(_SPAN, word) for word in words(name))


def names_follow_up(name: str) -> bool:
    text = phrase(name)
    return bool(_FOLLOW_UP.search(text) and not _BEFOREHAND.search(text))


def names_own_death(name: str) -> bool:
    text = phrase(name)
    return bool(_DEATH.search(text) and not _SOMEONE_ELSE.search(text))


def evidence_of_follow_up(column: Column, values: Array, y: Array) -> float:
    """That a predictor is the time for which each patient was followed, as a log-likelihood ratio.

    Its behaviour can be enough. A name that says only `time` or `days` needs less, as a duration that is
    known at baseline says what it is of.
    """
    if names_follow_up(column.name):
        return np.inf
    present = ~np.isnan(values)
    times, y = values[present], y[present]
    if column.levels or min(y.sum(), len(y) - y.sum()) < 10 or len(np.unique(times)) < 5:
        return 0
    if times.min() < 0 or np.mean(times == 0) >= 0.1 or times.min() > times.max() / 4:
        return 0
    cases, others = times[y == 1], times[y == 0]
    shorter = others.mean() - cases.mean() > 2 * times.std() * np.sqrt(1 / len(cases) + 1 / len(others))
    parts = [word for word in words(column.name) if not word.isdigit()]
    if (
        parts
        and all(map(_BARE.fullmatch, parts))
        and (shorter or any(re.fullmatch(_TIME, word) for word in parts))
    ):
        return np.inf
    # Follow-up runs from near zero to a closing date, where a measurement tails off.
    if not shorter or times.min() > times.max() / 10 or np.mean(others > 0.8 * times.max()) < 0.08:
        return 0
    early = np.sum(cases < np.quantile(others, 0.01, method="lower"))
    return np.inf if early >= max(12, 0.15 * len(cases)) else _evidence_of_censoring(times, y)


def _evidence_of_censoring(times: Array, y: Array) -> float:
    """The log-likelihood ratio of two accounts of the share of cases among the times in each band.

    In a follow-up, cases arise in proportion to the time at risk in the band. With an honest predictor their
    log-odds change along a line. Each account has a level and a trend to fit.
    """
    from scipy.optimize import minimize

    edges = np.linspace(times.min(), times.max(), 1 + min(_BANDS, len(np.unique(times))))
    cases, rows = np.histogram(times[y == 1], edges)[0], np.histogram(times, edges)[0]
    at_risk = np.diff([np.minimum(times, edge).sum() for edge in edges]) / np.maximum(rows, 1)
    rate = cases.sum() / (at_risk @ rows)
    place = np.linspace(-1, 1, len(rows))

    def best_fit(shares: Callable[[Array], Array]) -> float:
        def loss(line: Array) -> float:
            share = np.clip(shares(line[0] + line[1] * place), 1e-6, 0.999)
            return -float(cases @ np.log(share) + (rows - cases) @ np.log1p(-share))

        return -float(minimize(loss, [-0.1, 0.1], method="Nelder-Mead").fun)

    return best_fit(lambda line: rate * at_risk * np.exp(line)) - best_fit(expit)
