import http.client
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from helpers import (
    DIARISK,
    QUICK,
    background,
    clinic,
    command,
    free_port,
    records_of,
    results,
    succeed,
    wait_for,
)
from scipy.special import expit

import diarisk
from diarisk.tracking.store import open_store

RECORD = {"age": 54, "bmi": 31.25, "glucose": 131.5, "sex": "male", "smoking": None}
TOKEN = "a-secret-of-enough-length"


@pytest.fixture(scope="module")
def served(trained_once, tmp_path_factory):
    folder, port = shutil.copytree(trained_once, tmp_path_factory.mktemp("served") / "copy"), free_port()
    with (
        background([*DIARISK, "serve", "clinic/1", "--port", port], port, cwd=folder),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        with chdir(folder):
            client.model = diarisk.load("clinic/1")
        yield client


def test_a_batch_agrees_with_python(served):
    table = clinic(20, 3).assign(smoking=lambda table: table.smoking.mask(table.index == 0, "vape"))
    answer, expected = served.post("/predict", json=records_of(table)).json(), served.model.predict(table)
    assert (answer["model"], answer["threshold"]) == ("clinic/1", served.model.threshold)
    first, *rest = answer["predictions"]
    assert first == {"risk": None, "flagged": None, "note": expected.note[0]}
    np.testing.assert_allclose([one["risk"] for one in rest], expected.risk[1:], rtol=0, atol=1e-12)
    assert [one["flagged"] for one in rest] == expected.flagged[1:].tolist()
    assert served.post("/predict", json=[]).json()["predictions"] == []


@pytest.mark.parametrize(
    ("cell", "value"),
    [("33,6", 33.6), ("33.625", 33.625), ("33,625", None), ("0 33", None), ("1" * 100_000 + "x", None)],
    ids=lambda cell: str(cell)[:8],
)
def test_the_command_python_and_http_read_a_cell_alike(served, trained, cell, value):
    record = RECORD | {"bmi": cell, "glucose": 131}
    pd.DataFrame([record]).to_csv("in.csv", index=False)
    succeed("predict", "clinic/1", "in.csv", "--out", "out.csv")
    written = pd.read_csv("out.csv", dtype={"bmi": str})
    risks = [
        written.risk[0],
        served.model.predict(pd.DataFrame([record])).risk[0],
        served.post("/predict", json=[record]).json()["predictions"][0]["risk"] or np.nan,
    ]
    expected = served.model.predict(pd.DataFrame([record | {"bmi": value}])).risk[0] if value else np.nan
    np.testing.assert_allclose(risks, expected, rtol=0, atol=1e-12)
    assert written.bmi[0] == cell


def test_numbers_in_any_form_and_an_explanation(served):
    whole, decimal, text, half = (
        served.post("/predict?explain=true", json=RECORD | {"age": age}).json()
        for age in (54, 54.0, "54", 54.5)
    )
    assert whole == decimal == text != half
    assert expit(whole["base_log_odds"] + sum(whole["contributions"].values())) == pytest.approx(
        whole["risk"]
    )


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"json": {"age": 3}}, 422, "lacks bmi"),
        ({"json": RECORD | {"glucose": 5.5}}, 422, "glucose is far outside"),
        ({"json": RECORD | {"bmi": "heavy"}}, 422, "bmi is not a plain number"),
        ({"json": RECORD | {"bmi": 10**400}}, 422, "bmi is not a plain number"),
        ({"json": RECORD | {"sex": ["male"]}}, 422, "sex must be"),
        ({"json": RECORD | {"AGE": 20}}, 422, "more than one column called age"),
        ({"json": [RECORD, 3]}, 422, "Record 2"),
        ({"json": [RECORD] * 10_001}, 413, "10,000"),
        ({"content": b"{age"}, 400, "not valid JSON"),
        ({"json": RECORD, "headers": {"Host": "elsewhere.invalid"}}, 403, "token"),
    ],
)
def test_bad_requests_name_their_fault(served, body, status, words):
    response = served.post("/predict", **body)
    assert (response.status_code, words in response.text) == (status, True)


def test_a_large_body_is_refused_before_it_is_sent(served):
    with closing(http.client.HTTPConnection("127.0.0.1", served.base_url.port, timeout=10)) as connection:
        connection.request("POST", "/predict", headers={"Content-Length": str(2**30)})
        assert connection.getresponse().status == 413


def test_the_pages_and_schema_come_from_the_model(served):
    record = served.get("/openapi.json").json()["paths"]["/predict"]["post"]["requestBody"]["content"][
        "application/json"
    ]["schema"]["oneOf"][0]
    assert record["properties"]["smoking"]["enum"] == ["current", "former", "never", None]
    assert served.get("/card").json()["rows"] == 600
    assert "bmi (kg/m²)" in served.get("/").text
    assert "Intended use" in served.get("/card.html").text
    assert all("://" not in served.get(path).text for path in ("/", "/calculator.js"))


def test_any_other_address_needs_a_token(trained):
    assert "DIARISK_TOKEN" in command("serve", "clinic/1", "--host", "127.0.0.2").err
    port = free_port()
    with (
        background([*DIARISK, "serve", "clinic/1", "--port", port], port, {"DIARISK_TOKEN": TOKEN}),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        tries = [
            {},
            {"headers": {"Authorization": "Bearer wrong"}},
            {"headers": {"Authorization": f"Bearer {TOKEN}"}},
            {"auth": ("", TOKEN)},
        ]
        assert [client.post("/predict", json=RECORD, **one).status_code for one in tries] == [
            401,
            401,
            200,
            200,
        ]
        assert client.get("/health").status_code == 200
        assert "Choose another with --port" in command("ui", "--port", port).err


def test_5000_answers_across_a_promotion_a_rollback_and_a_broken_model(trained):
    succeed("promote", "clinic/2")
    table, port = clinic(50, 3), free_port()
    records, expected = (
        records_of(table),
        {name: diarisk.load(name).predict(table).risk for name in ("clinic/1", "clinic/2")},
    )
    with (
        Path("log").open("w") as log,
        background([*DIARISK, "serve", "clinic", "--port", port], port, stdout=log, stderr=subprocess.STDOUT),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
        ThreadPoolExecutor(16) as pool,
    ):

        def ask(k):
            answer = client.post("/predict", json=records[k % 50]).json()
            assert answer["risk"] == pytest.approx(expected[answer["model"]][k % 50], abs=1e-9)
            return answer["model"]

        def health():
            return tuple(client.get("/health").json().values())

        early = pool.map(ask, range(4500))
        succeed("promote", "clinic/1", "--force", "test")
        wait_for(lambda: health() == ("ok", "clinic/1"))
        assert {*early, *pool.map(ask, range(500))} == {"clinic/1", "clinic/2"}
        succeed("rollback", "clinic")
        wait_for(lambda: health() == ("ok", "clinic/2"))
        next(Path("mlruns/artifacts", results("first")["run_id"]).rglob("arrays.npz")).write_bytes(b"cut")
        open_store().client.set_registered_model_alias("clinic", "champion", "1")
        wait_for(lambda: health() == ("stale", "clinic/2"))
        assert ask(0) == "clinic/2"
    assert not any(str(record["glucose"]) in Path("log").read_text() for record in records)


def test_a_field_may_name_its_unit_and_the_card_shows_later_evidence(no_figures):
    diarisk.train(clinic(), "dm", name="a", units={"glucose": "mg/dL"}, where=["age>=30"], overrides=QUICK)
    in_si = {key: value for key, value in RECORD.items() if key != "glucose"} | {"Glucose (mmol/L)": 7}
    with (
        background([*DIARISK, "serve", "a/1", "--port", port := free_port()], port),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        records = [in_si, RECORD | {"glucose": 126.112}, RECORD | {"age": 29}]
        converted, plain, young = client.post("/predict", json=records).json()["predictions"]
        assert (converted["risk"], young["risk"]) == (pytest.approx(plain["risk"]), None)
        assert client.post("/predict", json=in_si | {"glucose (kg)": 1}).status_code == 422

        assert "No validation in another cohort" in client.get("/card.html").text
        diarisk.validate("a/1", clinic(500, 1), name="the same under another name")
        auroc = diarisk.validate("a/1", clinic(500, 1), name="north")["metrics"]["auroc"]
        [shown] = client.get("/card").json()["validations"]
        assert (shown["cohort"], shown["metrics"]["auroc"]) == ("north", auroc)
        page = client.get("/card.html").text
        assert ("No validation in another cohort" in page, "north" in page) == (False, True)
