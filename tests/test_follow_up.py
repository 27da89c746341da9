"""Reading a follow-up, and auditing it."""

import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, cohort_of, command, findings_of, succeed

from benchmarks.simulated_weights import FOLLOW_UP, followed
from diarisk import DiariskError
from diarisk.config.settings import ValidationSettings
from diarisk.data.audit.audit import audit
from diarisk.data.sample import Ending
from diarisk.evaluation.validation import plan

TABLE = followed(600, np.random.default_rng(0))[0]
DAYS = np.ceil(TABLE.years * 365.25)
START = pd.Timestamp("2008-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(2000, size=600), "D")
END = START + pd.to_timedelta(DAYS.to_numpy(), "D")


def cohort(table=TABLE, **settings):
    return cohort_of(table, **FOLLOW_UP | settings)


def findings(table=TABLE, **settings):
    return findings_of(table, **FOLLOW_UP | settings)


def same_follow_up(a, b):
    a, b = a.sample.follow_up, b.sample.follow_up
    return np.array_equal(a.ending, b.ending) and np.allclose(a.years, b.years)


def test_each_ending_by_hand():
    rows = [
        (2, 1, 0, Ending.CASE),
        (5, 1, 0, Ending.CASE),
        (3, 1, 1, Ending.CASE),
        (6, 1, 0, Ending.FOLLOWED),
        (5, 0, 0, Ending.FOLLOWED),
        (7, 0, 1, Ending.FOLLOWED),
        (4, 0, 1, Ending.COMPETING),
        (4.5, 0, 0, Ending.LEFT),
        (1, 0, None, Ending.LEFT),
    ]
    table = pd.DataFrame(rows, columns=["years", "dm", "died", "ending"]).assign(age=[50, 61, 43] * 3)
    made = cohort(table.drop(columns="ending"), repeats="together")
    assert made.sample.follow_up.ending.tolist() == table.ending.tolist()
    assert made.sample.y.tolist() == [1] * 3 + [0] * 6
    assert (made.schema.names, made.schema.outcome.meaning) == (["age"], "future")
    assert vars(made.counts) == {"cases": 3, "others": 3, "unknown": 0, "competing": 1, "left": 2}


@pytest.mark.parametrize(
    "spelling",
    [
        None,
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%Y%m%d",
        "%d%b%Y",
        "%B %d, %Y",
        "%Y-%m-%dT%H:%M:%S",
    ],
)
def test_two_dates_in_any_spelling_give_the_same_as_days(spelling):
    start, end = (dates.strftime(spelling) if spelling else dates for dates in (START, END))
    dated = cohort(TABLE.drop(columns="years").assign(seen=start, last=end), time=["seen", "last"])
    assert same_follow_up(dated, cohort(TABLE.assign(years=DAYS), time_unit="days"))
    assert not {"seen", "last"} & set(dated.schema.names)


def test_other_ways_to_give_the_same_follow_up():
    status = TABLE.dm + 2 * TABLE.died
    for other in (
        cohort(TABLE.assign(years=12 * TABLE.years), time_unit="months"),
        cohort(TABLE.assign(years=pd.to_timedelta(365.25 * TABLE.years, "D"))),
        cohort(TABLE.assign(years=TABLE.age + TABLE.years), time=["age", "years"]),
        cohort(TABLE.drop(columns="died").assign(dm=status), competing=["dm=2"]),
        cohort(TABLE.drop(columns="died").assign(dm=status), competing=["dm=2"], negative=[0, 2]),
        cohort(TABLE.drop(columns="died").assign(dm=status), competing=["dm=2"], positive=1, negative=0),
        cohort(TABLE.assign(dm=TABLE.dm.mask(TABLE.died == 1))),
        cohort(TABLE.assign(died=TABLE.died.map({0: None, 1: "Yes"})), competing=["DIED=yes"]),
    ):
        assert same_follow_up(other, cohort())
        assert other.schema.names == cohort().schema.names


def test_a_study_that_closed_at_1825_days_reached_five_years():
    closed = TABLE.assign(
        years=DAYS.clip(upper=1825), dm=TABLE.dm * (DAYS <= 1825), died=TABLE.died * (DAYS <= 1825)
    )
    assert cohort(closed, time_unit="days").counts.others == (DAYS > 1825).sum()


@pytest.mark.parametrize(
    ("table", "settings", "words"),
    [
        (TABLE, {"time": None}, "data.horizon needs a time"),
        (TABLE, {"horizon": None}, "data.time needs a horizon"),
        (TABLE, {"horizon": -1}, "above 0"),
        (TABLE, {"time_unit": "decades"}, "no data.time_unit"),
        (TABLE, {"competing": ["died"]}, r"competing=\[died=1\]"),
        (TABLE, {"competing": ["died=0", "died=1"]}, r"no row meets.*2\|3"),
        (TABLE.assign(died=0), {}, "If nobody died"),
        (TABLE, {"prevalence": 0.1}, "prevalence cannot be set"),
        (TABLE, {"predictors": ["age", "years"]}, "never predictors"),
        (TABLE.assign(years=END), {}, "For dates, name both"),
        (TABLE.assign(a="01/02/2010", b="03/04/2016"), {"time": ["a", "b"]}, "day or the month first"),
        (
            TABLE.assign(a=START, b=END.astype(str).where(TABLE.index != 7, "soon")),
            {"time": ["a", "b"]},
            "'soon'",
        ),
    ],
)
def test_mistakes_get_a_clear_error(table, settings, words):
    with pytest.raises(DiariskError, match=words):
        cohort(table, **settings)


def test_rows_without_a_usable_time_are_in_the_flow():
    table = TABLE.copy()
    table.loc[:3, "years"] = [0, -1, -2, np.nan]
    assert [(one.reason, one.rows) for one in cohort(table).exclusions] == [
        ("no time", 1),
        ("a time of zero or less", 3),
    ]
    assert set(findings(table)) - set(findings()) == {"times-left-out"}


@pytest.mark.parametrize(
    ("change", "settings", "code"),
    [
        ({"years": TABLE.years.where(TABLE.dm == 1)}, {}, "unusable-times"),
        ({"years": TABLE.years - 2}, {}, "unusable-times"),
        ({"years": TABLE.years // 1}, {}, "unusable-times"),
        ({"years": DAYS}, {}, "wrong-time-unit"),
        ({"years": DAYS}, {"time_unit": "months"}, "wrong-time-unit"),
        ({"t": 12 * TABLE.years.clip(upper=6)}, {"time": "t", "drop": ["years"]}, "wrong-time-unit"),
        ({"months": 3 * TABLE.years}, {"time": "months", "drop": ["years"]}, "wrong-time-unit"),
        (
            {"t": 5 * TABLE.years},
            {"time": "t", "time_unit": "years", "drop": ["years"]},
            "doubtful-time-unit",
        ),
        ({"years": TABLE.years.mask(TABLE.dm + TABLE.index % 2 == 2, 99)}, {}, "unusable-times"),
        ({"dm": TABLE.dm.mask((TABLE.dm == 0) & (TABLE.years < 4))}, {}, "unknown-outcomes"),
        ({"dm": TABLE.dm.mask(TABLE.index < 5)}, {}, "outcomes-left-out"),
        ({"years": 4.8 + TABLE.index % 5 / 10}, {}, "diagnosed-just-after"),
        ({"w": np.where(TABLE.index == 0, 999, 1)}, {"weight": "w"}, "uneven-weights"),
        ({}, {"horizon": 12}, "horizon-out-of-reach"),
        ({}, {"horizon": 8.5}, "few-reach-horizon"),
        ({"x": DAYS}, {}, "known-only-afterwards"),
        ({}, {"competing": []}, "known-only-afterwards"),
        ({}, {"competing": [], "drop": ["died"]}, "undeclared-deaths"),
        ({}, {"horizon": 0.1}, "too-few-to-validate"),
    ],
)
def test_the_audit_finds(change, settings, code):
    assert code in findings(TABLE.assign(**change), **settings)
    assert code not in findings()


def test_the_stop_for_a_follow_up_column_gives_settings_that_work():
    given = ["audit", f"data.path={CASES / 'follow_up.csv'}", "data.target=dm"]
    advice = command(*given).out.partition("such as five, use ")[2].partition(". Or:")[0]
    advice = shlex.split(advice)
    assert [setting.partition("=")[0] for setting in advice] == [
        "data.time",
        "data.time_unit",
        "data.horizon",
    ]
    assert "with diabetes within 5 years" in succeed(*given, *advice).out


def late_site(table=TABLE):
    """A fifth of the patients come from a site that opened three years before the study closed."""
    late = table.index % 5 == 0
    seen = ~late | (table.years <= 3)
    return table.assign(
        site=np.where(late, "C", "A"),
        years=table.years.where(seen, 3),
        dm=table.dm * seen,
        died=table.died * seen,
    )


def test_a_group_in_which_nobody_reaches_the_horizon_stops_a_study():
    table = late_site()
    late, spread = table.site == "C", np.random.default_rng(0).random(600)
    for other in (
        table,
        table.assign(site=1 + late),
        table.assign(site=late + spread),
        table.assign(site=np.where(late, np.nan, spread)),
    ):
        assert findings(other)["horizon-out-of-reach"] == ["site"]
    assert "horizon-out-of-reach" not in findings(table, horizon=2.5)
    assert "horizon-out-of-reach" not in findings(table, where=["site=A"])
    with pytest.raises(DiariskError, match="site is C, 0 of 120 rows"):
        plan(cohort(table, drop=["site"]), ValidationSettings(), 0)
    assert plan(cohort(table, drop=["site"], subgroups=["sex"]), ValidationSettings(), 0).folds


def test_a_code_for_an_unknown_time_is_no_long_follow_up():
    unknown = TABLE.index < 12
    ends = END.astype(str).where(~unknown, "9999-12-31")
    for table, settings in (
        (TABLE.assign(years=(12 * TABLE.years).mask(unknown, 999)), {"time_unit": "months"}),
        (TABLE.assign(years=DAYS.mask(unknown, 9999)), {"time_unit": "days"}),
        (TABLE.drop(columns="years").assign(a=START, b=ends), {"time": ["a", "b"]}),
    ):
        made = cohort(table, **settings)
        assert [(one.reason, one.rows) for one in made.exclusions] == [("an impossible time", 12)]
        assert set(findings(table, **settings)) & {"times-left-out", "wrong-time-unit"} == {"times-left-out"}


def test_dates_may_stop_at_the_month():
    for spelling in ("%Y%m", "%Y-%m"):
        table = TABLE.drop(columns="years").assign(a=START.strftime(spelling), b=END.strftime(spelling))
        made = cohort(table, time=["a", "b"])
        whole = TABLE.years.to_numpy()[made.positions]
        np.testing.assert_allclose(made.sample.follow_up.years, whole.clip(max=5), atol=0.09)


def test_the_advice_on_undeclared_deaths_can_be_followed():
    words = TABLE.drop(columns="died").assign(
        dm=np.array(["well", "diabetes", "dead"])[TABLE.dm + 2 * TABLE.died]
    )
    dated = TABLE.drop(columns="died").assign(death_date=END.strftime("%d.%m.%Y").where(TABLE.died == 1))
    with pytest.raises(DiariskError, match=r"data.competing=\[dm=VALUE\]"):
        cohort(words, competing=[], positive="diabetes")
    for table, settings, condition in (
        (words, {"positive": "diabetes", "negative": ["well", "dead"]}, "dm=dead"),
        (dated, {}, "death_date=*"),
    ):
        remedies = {one.code: one.remedy for one in audit(cohort(table, competing=[], **settings))}
        assert condition in remedies["undeclared-deaths"]
        assert same_follow_up(cohort(table, competing=[condition], **settings), cohort())
