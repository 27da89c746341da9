"""Evidently's default drift checks. It runs in the peers' environment, on a folder of Parquet files."""

import json
import sys
import time
from pathlib import Path

import pandas as pd


def verdict(reference, batch):
    """The columns that drifted, or None if Evidently raised an error."""
    from evidently import Report
    from evidently.presets import DataDriftPreset

    try:
        tests = Report([DataDriftPreset()], include_tests=True).run(batch, reference).dict()["tests"]
    except ValueError:
        return None
    failed = [test["metric_config"]["params"] for test in tests if test["status"] == "FAIL"]
    return [params["column"] for params in failed if "column" in params]


if __name__ == "__main__":
    folder, verdicts = Path(sys.argv[1]), []
    reference = pd.read_parquet(folder / "reference.parquet")
    verdict(reference, reference)  # so that imports are not timed
    for path in sorted(folder.glob("batch*.parquet")):
        batch, start = pd.read_parquet(path), time.process_time()
        verdicts.append({"drifted": verdict(reference, batch), "cpu": time.process_time() - start})
    (folder / "verdicts.json").write_text(json.dumps(verdicts))
