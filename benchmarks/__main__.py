"""Run the sections and write their tables into the docs, each between its own markers."""

import argparse
import importlib
import os
import re
from pathlib import Path

SECTIONS = {
    "accuracy": "accuracy",
    "untuned": "accuracy",
    "survival": "weights",
    "censoring": "weights",
    "surveys": "weights",
    "blanks": "blanks",
    "scoring": "accuracy",
    "parts": "parts",
    "scale": "commands",
    "follow_up_study": "commands",
    "verbs": "commands",
    "new_site": "commands",
    "alarms": "audit",
    "detection": "audit",
    "monitoring": "monitoring",
    "pitfalls": "pitfalls",
}
HERE = Path(__file__).parent


def markdown(title, table):
    rows = [[title, *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument(
        "--brfss", type=lambda path: Path(path).resolve(), help="the BRFSS 2015 table, for the large inputs"
    )
    parser.add_argument(
        "--peers", type=lambda path: Path(path).absolute(), default=HERE / ".peers/bin/python"
    )
    options = parser.parse_args()
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    for name in options.sections or SECTIONS:
        section = getattr(importlib.import_module(f"benchmarks.{SECTIONS[name]}"), name)
        text = "\n".join(markdown(title, table) for title, table in section(options).items())
        print(f"{section.__doc__}\n\n{text}", flush=True)
        page = HERE.parent / "docs" / ("pitfalls.md" if name == "pitfalls" else "benchmarks.md")
        before, _, after = re.split(rf"<!-- /?{name} -->", page.read_text(encoding="utf-8"))
        page.write_text(f"{before}<!-- {name} -->\n{text}<!-- /{name} -->{after}", encoding="utf-8")


if __name__ == "__main__":
    main()
