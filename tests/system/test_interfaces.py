"""The command line, Python, our service, MLflow's service and the calculator give one answer."""

import shutil
import sys
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from helpers import DIARISK, QUICK, answers, background, clinic, free_port, records_of, succeed, wait_for
from playwright.sync_api import expect, sync_playwright

import diarisk
from diarisk.tracking.store import open_store

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.mark.parametrize(
    "overrides",
    [
        [],
        ["experiment=two_stage"],
        ["experiment=sex_specific", "select.searches=20", "model.compare_metas=[]"],
    ],
)
def test_four_interfaces_agree(overrides, no_figures):
    diarisk.train(clinic(400), "dm", name="a", overrides=[*QUICK, *overrides])
    table = clinic(30, 1).drop(columns="dm")
    table.loc[0, "sex"] = "unknown"
    expected = diarisk.load("a/1").predict(table).risk
    assert expected.isna().tolist() == [True] + [False] * 29
    table.to_csv("in.csv", index=False)
    succeed("predict", "a/1", "in.csv", "--out", "out.csv")
    ours, stock = free_port(), free_port()
    mlflow = [
        sys.executable,
        "-m",
        "mlflow",
        "models",
        "serve",
        "-m",
        "models:/a@challenger",
        "--env-manager",
        "local",
        "--port",
        stock,
    ]
    environment = {
        "MLFLOW_TRACKING_URI": open_store().uri,
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
    }
    with background([*DIARISK, "serve", "a/1", "--port", ours], ours), background(mlflow, stock, environment):
        replies = [
            httpx.post(f"http://127.0.0.1:{ours}/predict", json=records_of(table), trust_env=False),
            httpx.post(
                f"http://127.0.0.1:{stock}/invocations",
                json={"dataframe_records": records_of(table)},
                trust_env=False,
            ),
        ]
    for found in (pd.read_csv("out.csv"), *(pd.DataFrame(reply.json()["predictions"]) for reply in replies)):
        np.testing.assert_allclose(found.risk, expected, rtol=0, atol=1e-9)
        assert found.flagged.isna().tolist() == expected.isna().tolist()


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 360, "height": 720})
        # Whatever a page asks for, only loopback is reached.
        page.route(lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort())
        yield page
        browser.close()


def test_the_calculator_by_keyboard_on_a_phone(page, no_figures):
    study = diarisk.train(
        clinic().rename(columns={"age": "<b>age</b>"}),
        "dm",
        name="a",
        units={"glucose": "mg/dL"},
        overrides=QUICK,
    )
    row = {"<b>age</b>": 61, "bmi": 33.5, "glucose": 140, "sex": "male", "smoking": None}
    risk = study.model.predict(pd.DataFrame([row])).risk[0]
    with background([*DIARISK, "serve", "a/1", "--port", port := free_port()], port):
        page.goto(f"http://127.0.0.1:{port}")
        for keys in ("61", "33,5", "140", "", "m", "", ""):
            page.keyboard.press("Tab")
            page.keyboard.type(keys)
        page.keyboard.press("Enter")
        expect(page.locator("#risk")).to_have_text(f"{risk:.1%}")
        expect(page.locator("#hundred")).to_have_text(f"About {round(100 * risk)} in 100")
        expect(page.locator("#decision")).to_contain_text("Flagged")
        expect(page.locator("#chart")).to_contain_text("<b>age</b>: 61")
        expect(page.locator("main")).to_contain_text("research aid, and no diagnosis")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.get_by_label("glucose", exact=True).fill("5.5")
        expect(page.locator("#result")).to_be_hidden()
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("glucose is far outside the range")
        expect(page.locator("#result")).to_be_hidden()

        page.get_by_label("Unit of glucose").select_option("mmol/L")
        page.get_by_label("glucose", exact=True).press("Enter")
        converted = study.model.predict(pd.DataFrame([row | {"glucose": 5.5 * 18.016}])).risk[0]
        expect(page.locator("#risk")).to_have_text(f"{converted:.1%}")


def test_the_mlflow_ui_shows_the_champion_and_why(page, trained):
    succeed("promote", "clinic/2", "--force", "test")
    with background([*DIARISK, "ui", "--port", port := free_port()], port):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/health"))
        page.set_viewport_size({"width": 1400, "height": 900})
        page.goto(f"http://127.0.0.1:{port}/#/models/clinic/versions/2")
        expect(page.locator("body")).to_contain_text("champion", timeout=60_000)
        expect(page.locator("body")).to_contain_text("pass AUROC")
