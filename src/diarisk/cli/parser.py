"""The verbs, their arguments and their help."""

import argparse
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_MODEL = "NAME (its champion), NAME@challenger, NAME/3, or a downloaded model's folder"
_JUDGING = ("validate", "compare", "update", "monitor", "promote")
_VERBS = {
    "train": (
        "validate, fit, explain and register a model",
        "diarisk train",
        "diarisk train data=nhanes_2017 model=catboost learner.catboost.depth=4",
        "diarisk train data=file data.path=cohort.xlsx data.target=dm data.positive=yes data.id=patient",
        "diarisk train data.path=cohort.csv data.target=dm data.time=years data.horizon=5",
        "diarisk train -m data=pima,nhanes_2017 model=logistic,catboost",
        "diarisk train -m sweep=catboost",
    ),
    "audit": (
        "look for leaks and faults in a cohort",
        "diarisk audit data=file data.path=cohort.csv data.target=dm",
    ),
    "fetch": (
        "download the public datasets into data/",
        "diarisk fetch",
        "diarisk fetch --from /media/copies",
    ),
    "reproduce": (
        "re-run the three published methods",
        "diarisk reproduce",
        "diarisk reproduce --stage two_stage",
    ),
    "validate": (
        "judge a model on another cohort",
        "diarisk validate pima@challenger frankfurt",
        "diarisk validate clinic/3 later.csv --where 'year>=2024'",
    ),
    "compare": (
        "rank models, with paired differences",
        "diarisk compare pima pima@challenger pima/1",
        "diarisk compare clinic/1 clinic/2 --on later.csv",
    ),
    "update": (
        "recalibrate a model on another cohort, or move its threshold",
        "diarisk update clinic north.csv --name north --rename glucose=FPG --unit glucose=mmol/L",
        "diarisk update clinic --threshold 0.2",
    ),
    "monitor": (
        "check that new patients are like those that a model was made on",
        "diarisk monitor clinic march.csv",
        "diarisk monitor clinic visits.csv --date seen_on",
    ),
    "promote": (
        "make a model the champion, if it passes the gate",
        "diarisk promote pima@challenger",
        "diarisk promote clinic/4 --on later.csv",
        "diarisk promote clinic/4 --force 'agreed at the May review'",
    ),
    "rollback": ("restore the previous champion", "diarisk rollback pima"),
    "predict": ("score a file of patients", "diarisk predict pima patients.csv --out risks.xlsx --explain"),
    "serve": ("run the HTTP service and the risk calculator", "diarisk serve pima --port 8000"),
    "ui": ("open the MLflow UI on this workspace", "diarisk ui --port 5000"),
}


class _Parser(argparse.ArgumentParser):
    def format_help(self) -> str:
        if self.prog.split()[-1] not in ("train", "audit"):
            return super().format_help()
        from diarisk.config.compose import GROUPS, options

        lines = (f"  {group + '=':13}{', '.join(options(group))}" for group in GROUPS)
        groups = "\n".join(textwrap.fill(line, 100, subsequent_indent=" " * 15) for line in lines)
        return (
            f"{super().format_help()}\nconfig groups:\n{groups}\n\nAdd --show to see every key and "
            "its value.\n"
        )


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="diarisk",
        description="Diabetes risk models that can be defended.",
        epilog="`diarisk VERB --help` gives examples.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    subparsers: Any = parser.add_subparsers(dest="verb", metavar="VERB")
    verbs = {
        name: subparsers.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog="examples:\n" + "\n".join(f"  {example}" for example in examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        for name, (purpose, *examples) in _VERBS.items()
    }
    _add_arguments(verbs)
    if not arguments or arguments[0] not in verbs:
        if not parser.parse_args(arguments or ["--help"]).version:
            parser.error("the verb has to come first")
        return argparse.Namespace(verb="version")
    given: argparse.Namespace = verbs[arguments[0]].parse_intermixed_args(
        arguments[1:], argparse.Namespace(verb=arguments[0])
    )
    return given


def _add_arguments(verbs: dict[str, argparse.ArgumentParser]) -> None:
    for name in ("train", "audit"):
        verbs[name].add_argument("overrides", nargs="*", metavar="key=value", help="Hydra overrides")
        verbs[name].add_argument("--show", action="store_true", help="print the composed config and stop")
    verbs["train"].add_argument("-m", "--multirun", action="store_true", help="run a grid or a sweep")
    verbs["fetch"].add_argument(
        "--from", dest="source", type=Path, metavar="DIR", help="take the files from a folder"
    )
    verbs["reproduce"].add_argument(
        "--out", type=Path, default=Path("outputs/reproduction"), metavar="DIR", help="default: %(default)s"
    )
    verbs["reproduce"].add_argument("--stage", help="run one stage, as the DVC pipeline does")
    for name in ("validate", "update", "monitor", "promote", "predict", "serve"):
        verbs[name].add_argument("model", metavar="MODEL", help=_MODEL)
    for name in ("validate", "monitor", "predict"):
        verbs[name].add_argument("source", metavar="FILE_OR_DATASET")
    for name in ("validate", "compare", "update", "monitor"):
        verbs[name].add_argument("--out", type=Path, metavar="DIR", help="default: a new folder in outputs/")
    _add_updating(verbs["update"])
    verbs["monitor"].add_argument("--date", metavar="COLUMN", help="dates or periods; default: one batch")
    verbs["compare"].add_argument("models", nargs="+", metavar="MODEL", help=_MODEL)
    for name in ("compare", "promote"):
        verbs[name].add_argument(
            "--on", dest="source", metavar="FILE_OR_DATASET", help="judge on this cohort"
        )
    verbs["promote"].add_argument("--force", metavar="REASON", help="override the gate, and record why")
    for name in _JUDGING:
        verbs[name].add_argument(
            "--target", metavar="COLUMN", help="the outcome, if it is not named as in training"
        )
        verbs[name].add_argument(
            "--positive", action="append", metavar="VALUE", help="a value that means disease; may repeat"
        )
        verbs[name].add_argument(
            "--negative", action="append", metavar="VALUE", help="a value that means no disease; may repeat"
        )
        verbs[name].add_argument(
            "--id", metavar="COLUMN", help="the patient id, if it is not named as in training"
        )
        verbs[name].add_argument(
            "--where", action="append", metavar="CONDITION", help="such as 'age>=40'; may repeat"
        )
        verbs[name].add_argument(
            "--prevalence",
            type=float,
            metavar="SHARE",
            help="weight a case-control cohort to this share of cases",
        )
        _add_weighting(verbs[name])
    verbs["rollback"].add_argument("name", metavar="NAME")
    verbs["predict"].add_argument(
        "--out", type=Path, metavar="FILE", help=".csv, .tsv, .xlsx or .parquet; default: standard output"
    )
    verbs["predict"].add_argument(
        "--explain", action="store_true", help="add contributions and reasons; plot a single patient"
    )
    for name in (*_JUDGING, "predict", "serve"):
        verbs[name].add_argument(
            "--waive",
            action="append",
            default=[],
            metavar="COLUMN",
            help="lift the model's data.where on it; may repeat",
        )
    for name in (*_JUDGING, "predict"):
        verbs[name].add_argument(
            "--rename", action="append", type=_pair, metavar="MODEL_NAME=FILE_NAME", help="may repeat"
        )
        verbs[name].add_argument(
            "--unit",
            action="append",
            type=_pair,
            metavar="MODEL_NAME=UNIT",
            help="the file's unit; may repeat",
        )
        verbs[name].add_argument("--path", metavar="FILE", help="read this file as the dataset is read")
        verbs[name].add_argument("--sheet", help="the worksheet, if there are several")
        verbs[name].add_argument("--encoding", help="such as gbk, if it is not UTF-8, UTF-16 or Windows-1252")
    for name in ("train", "audit", "validate", "compare", "update", "monitor", "predict"):
        verbs[name].add_argument("--replace", action="store_true", help="write over another command's output")
    verbs["serve"].add_argument(
        "--host", default="127.0.0.1", help="any but loopback needs a token in DIARISK_TOKEN"
    )
    for name, port in (("serve", 8000), ("ui", 5000)):
        verbs[name].add_argument("--port", type=int, default=port, metavar="N", help="default: %(default)s")


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name.strip() and value.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} needs the model's column, then =, as in glucose=...")
    return name.strip(), value.strip()


def _add_updating(verb: argparse.ArgumentParser) -> None:
    verb.add_argument(
        "source", nargs="?", metavar="FILE_OR_DATASET", help="not needed for --threshold or --waive"
    )
    verb.add_argument("--name", help="to register it under; default: the model's own")
    verb.add_argument(
        "--method",
        default="auto",
        choices=("auto", "none", "intercept", "slope"),
        help="default: %(default)s",
    )
    verb.add_argument("--threshold", type=float, metavar="RISK", help="flag from this risk, such as 0.1")
    verb.add_argument("--sensitivity", type=float, metavar="SHARE", help="or find this share of cases")


def _add_weighting(verb: argparse.ArgumentParser) -> None:
    group = verb.add_argument_group(
        "follow-up and survey columns",
        "Needed only where they are not as in training. '' says that there is none.",
    )
    group.add_argument(
        "--time", action="append", metavar="COLUMN", help="a duration; or twice, a start and an end"
    )
    group.add_argument("--time-unit", metavar="UNIT", help="years, months, weeks or days")
    group.add_argument("--competing", action="append", metavar="CONDITION", help="such as died=1")
    for name, meaning in (
        ("weight", "sampling weights"),
        ("cluster", "sampling units"),
        ("strata", "strata"),
    ):
        group.add_argument(f"--{name}", metavar="COLUMN", help=f"the survey's {meaning}")
