"""Versions and aliases. Training moves `@challenger`; only promotion and rollback move `@champion`."""

import json
import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from diarisk.errors import DiariskError, listing, unknown
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.model_format import is_folder, load_model, save_model
from diarisk.tracking.runs import Run
from diarisk.tracking.store import Store, store_exists, store_to_read

_NOT_IN_NAMES = re.compile(r"[/\\:@'\"%\x00-\x1f]|^\.+$")


@dataclass(frozen=True, eq=False)
class Version:
    store: Store
    name: str
    number: int
    run_id: str
    tags: Mapping[str, str]

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"

    def load(self) -> Predictor:
        from mlflow.exceptions import MlflowException

        with tempfile.TemporaryDirectory() as folder:
            try:
                predictor = load_model(Run(self.store, self.run_id).download("model", folder))
            except (MlflowException, OSError) as error:
                raise DiariskError(
                    f"The files of {self} are missing. Restore them, or train again."
                ) from error
        predictor.label = str(self)
        return predictor

    def tag(self, key: str, value: str) -> None:
        self.store.client.set_model_version_tag(self.name, str(self.number), key, value[:5000])

    def record(self, decision: str) -> None:
        """Add to the history that the MLflow UI shows on the version's page."""
        self.tag(f"decision {datetime.now(UTC):%Y-%m-%d %H.%M.%S.%f}", decision)
        self.tag("decision", decision.partition("\n")[0])

    def take_alias(self, alias: str) -> None:
        self.store.client.set_registered_model_alias(self.name, alias, str(self.number))


def model_name(given: str | None, dataset: str) -> str:
    if given is not None and (_NOT_IN_NAMES.search(given) or not 0 < len(given.strip()) <= 200):
        raise DiariskError(
            f"{given!r} cannot name a model. Use up to 200 characters, and none of / \\ : @ % ' \"."
        )
    return given or _NOT_IN_NAMES.sub("_", dataset)[:200]


def register(run: Run, predictor: Predictor, announce: Callable[[str], None]) -> Version:
    """Store the model and make it the challenger. `announce` gets its label first, and may still fail."""
    from mlflow.exceptions import MlflowException

    client, name = run.store.client, predictor.card.name
    with tempfile.TemporaryDirectory() as folder:
        save_model(predictor, Path(folder, "model"))
        run.log_files(Path(folder))
    with run.store.lock():
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{client.get_run(run.id).info.artifact_uri}/model"
        card = predictor.card
        tags = {"threshold": predictor.threshold, "leaky": card.leaky, **card.horizon_entry}
        lineage = {"parent": card.parent} if card.parent else {}
        version = _version(
            run.store,
            client.create_model_version(name, source, run.id, tags | lineage, description=card.method),
        )
        announce(str(version))
        version.take_alias("challenger")
        version.tag("complete", "yes")
    predictor.label = str(version)
    return version


def find_version(model: str, store: Store | None = None) -> Version:
    """`pima` is its champion; `pima@challenger` and `pima/3` are what they say."""
    if not (parts := re.fullmatch(r"([^/@]+)(?:@([^/@]+)|/(\d+))?", model)) or is_folder(model):
        raise DiariskError(
            f"{model!r} is no registered model. Write NAME, NAME@challenger or NAME/3. (A model's folder "
            "holds a file called MLmodel, and can be scored, validated and served.)"
        )
    if store is None and not store_exists():
        raise DiariskError(
            "This folder has no models. Run `diarisk train`, or go to the workspace that has mlruns/."
        )
    store = store or store_to_read()
    name, alias, number = parts[1], parts[2] or "champion", parts[3]
    aliases = _aliases(store, name)
    if not number and alias not in aliases:
        promote = (
            f" Use {name}@challenger, or run `diarisk promote {name}@challenger`."
            if "challenger" in aliases
            else ""
        )
        raise DiariskError(f"{name} has no {alias}.{promote}")
    if (entry := _get(store.client.get_model_version, name, number or str(aliases[alias]))) is None:
        numbers = sorted(
            int(version.version) for version in store.client.search_model_versions(f"name = '{name}'")
        )
        raise DiariskError(f"{name} has no version {number}. It has: {listing(numbers, 30)}.")
    return _version(store, entry)


def champion_of(store: Store, name: str) -> Version | None:
    return find_version(name, store) if "champion" in _aliases(store, name) else None


def crown(version: Version, replacing: Version | None, decision: str) -> None:
    """Move `@champion`. The earlier champions are noted first, so that a rollback can always follow."""
    _move(version, replacing, [*_earlier(replacing), replacing.number] if replacing else [], decision)


def roll_back(name: str) -> tuple[Version, Version]:
    """The champion that was, and the one that is restored."""
    if _NOT_IN_NAMES.search(name):
        raise DiariskError("rollback takes a model's name alone, with no version or alias.")
    champion = find_version(name)
    if not (earlier := _earlier(champion)):
        raise DiariskError(f"{champion} is the first champion of {name}: there is none to go back to.")
    previous = find_version(f"{name}/{earlier[-1]}", champion.store)
    previous.load()
    _move(previous, champion, earlier[:-1], f"restored as champion, in place of {champion}")
    champion.record(f"rolled back to {previous}")
    return champion, previous


def _move(version: Version, expected: Version | None, earlier: list[int], decision: str) -> None:
    with version.store.lock():
        if str(champion_of(version.store, version.name)) != str(expected):
            raise DiariskError(
                f"The champion of {version.name} changed in the meantime. Run the command again."
            )
        version.tag("earlier_champions", json.dumps(earlier[-500:]))
        version.record(decision)
        version.take_alias("champion")


def _earlier(version: Version) -> list[int]:
    return list(json.loads(version.tags.get("earlier_champions", "[]")))


def _aliases(store: Store, name: str) -> dict[str, Any]:
    if _NOT_IN_NAMES.search(name) or (entry := _get(store.client.get_registered_model, name)) is None:
        raise unknown("model", name, (model.name for model in store.client.search_registered_models()))
    return dict(entry.aliases)


def _get(getter: Callable[..., Any], *names: str) -> Any:
    from mlflow.exceptions import MlflowException

    try:
        return getter(*names)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def _version(store: Store, entry: Any) -> Version:
    return Version(store, entry.name, int(entry.version), entry.run_id, entry.tags)
