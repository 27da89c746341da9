import json
from pathlib import Path

import pandas as pd
import pytest
import yaml
from helpers import PIMA, QUICK, clinic, command, succeed

from diarisk.tracking.store import open_store


def test_stages_arms_and_what_is_skipped(no_figures):
    Path("data").mkdir()
    Path("conf").mkdir()
    pd.concat([pd.read_csv(PIMA)] * 2).to_csv("data/frankfurt.csv", index=False)
    clinic().to_csv("a.csv", index=False)
    mine = ["data=file", "data.name=a", "data.path=a.csv", "data.target=dm", "model=logistic", *QUICK]
    arms = [
        {
            "model": "tree",
            "external": "frankfurt",
            "overrides": ["model=decision_tree", "validation=holdout", *QUICK],
        },
        {"model": "absent", "overrides": ["data=early_stage"]},
        {"model": "pooled", "overrides": mine},
        {"model": "split", "by_sex": True, "against": "pooled", "overrides": [*mine, "model.by=sex"]},
    ]
    stages = {
        "s": {
            "audit": ["pima"],
            "train": [*mine, "select=chi_square"],
            "arms": [{"study": "s", "protocol": "p"} | arm for arm in arms],
        }
    }
    studies = {
        "s": {"title": "T", "note": "N", "rows": [{"patients": "pima", "model": "tree", "accuracy": 0.9}]}
    }
    Path("conf/reproduce.yaml").write_text(yaml.safe_dump({"studies": studies, "stages": stages}))
    assert "have not run yet" in command("reproduce", "--stage", "summary").err

    assert "diarisk fetch" in succeed("reproduce", "--out", "out").out
    summary = json.loads(Path("out/reproduction.json").read_text())
    published, own, leaky, unseen, *rest = summary["studies"]["s"]["rows"]
    assert (published["protocol"], len(summary["skipped"])) == ("published", 1)
    assert [(row["rows"], row["leaky"]) for row in (own, leaky, unseen)] == [
        (154, False),
        (1536, True),
        (308, False),
    ]
    assert unseen["metrics"]["auroc"]["value"] == pytest.approx(own["metrics"]["auroc"]["value"])
    assert leaky["metrics"]["auroc"]["low"] > own["metrics"]["auroc"]["high"]
    assert [row["patients"] for row in rest] == ["a", "a", "a, female", "a, male"]
    assert sum("Split minus pooled" in fact for fact in summary["studies"]["s"]["facts"]) == 3
    assert "leaky</span>" in Path("out/reproduction.html").read_text()
    store = open_store()
    assert all(run.data.tags["data_hash"] for run in store.client.search_runs([store.experiment]))
