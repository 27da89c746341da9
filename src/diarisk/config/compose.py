"""Hydra composes the settings. A workspace's `conf/` wins over the packaged one.

The loader is built by hand, not through Hydra's global state, so that diarisk also works inside
somebody else's Hydra application.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from diarisk.config.folders import PACKAGED, folders, standalone_file
from diarisk.config.settings import Settings
from diarisk.errors import DiariskError, redacted, unknown

if TYPE_CHECKING:
    from hydra_plugins.diarisk_sweeper.sweeper import Plan

GROUPS = (
    "data",
    "model",
    "impute",
    "select",
    "balance",
    "threshold",
    "validation",
    "tune",
    "sweep",
    "experiment",
)
_SAVED_HEADER = "# @package _global_\ndefaults:\n" + "".join(
    f"  - override /{group}: null\n" for group in ("data", "model", "threshold")
)


def _files(group: str) -> set[str]:
    return {file.stem for folder in folders() for file in (folder / group).glob("*.yaml")}


def options(group: str) -> list[str]:
    """Every learner is also a model and a sweep."""
    return sorted(_files(group) | (_files("learner") if group in ("model", "sweep") else set()))


def _loader() -> ConfigLoaderImpl:
    Plugins.instance()  # finds the sweeper
    store = ConfigStore.instance()
    store.store("diarisk_schema", Settings)
    parts = [{f"{group}@{group}.{name}": name} for group in ("learner", "score") for name in options(group)]
    store.store("diarisk_parts", {"defaults": [*parts, "_self_"]})
    for name in options("learner"):
        store.store(name, {"name": name, "learners": [name]}, group="model")
        sweep = {
            "defaults": [{"override /model": name}, "_self_"],
            "sweep": {"search": True, "learners": [name]},
        }
        store.store(name, sweep, group="sweep", package="_global_")
    search_path = create_config_search_path(f"file://{PACKAGED}")
    if (own := folders()[-1]).is_dir():
        search_path.prepend("workspace", f"file://{own}")
    return ConfigLoaderImpl(search_path)


def compose(overrides: Sequence[str] = ()) -> Settings:
    with _explained(overrides):
        config = _loader().load_configuration("config", _with_saved(overrides), RunMode.RUN, from_shell=False)
        with open_dict(config):
            del config["hydra"]
        return _typed(Settings, config)


def multirun(overrides: Sequence[str]) -> Plan:
    """What Hydra's multirun, through our sweeper, makes of the overrides."""
    with _explained(overrides):
        hydra = Hydra("diarisk", _loader())
        return cast(
            "Plan",
            hydra.multirun("config", lambda plan: plan, _with_saved(overrides), with_log_configuration=False),
        )


def read_file[T](name: str, kind: type[T]) -> T:
    """A settings file that stands alone, such as the gate."""
    with _explained(()):
        return _typed(kind, OmegaConf.load(standalone_file(name)))


def as_dict(settings: Settings) -> dict[str, Any]:
    """The settings that the study used, without passwords."""
    model, content = settings.model, asdict(settings)
    metas = [model.meta, *model.compare_metas, *(variant.meta for variant in model.variants)]
    used = {*model.learners, *(metas if model.combine == "stack" else ())}
    content["learner"] = {name: entry for name, entry in content["learner"].items() if name in used}
    content["sweep"]["storage"] = settings.sweep.storage and redacted(settings.sweep.storage)
    content["compute"]["scheduler"] = settings.compute.scheduler and redacted(settings.compute.scheduler)
    return content


def as_yaml(settings: Settings) -> str:
    """A file that `experiment=FILE.yaml` runs again, as one study."""
    content = {
        key: value
        for key, value in as_dict(settings).items()
        if key not in ("out", "replace", "sweep", "compute")
    }
    return _SAVED_HEADER + yaml.safe_dump(content, sort_keys=False, allow_unicode=True).replace("${", "\\${")


def _with_saved(overrides: Sequence[str]) -> list[str]:
    """Let `experiment=` name a file anywhere."""
    changed = []
    for override in overrides:
        if saved := re.fullmatch(r"experiment=(.+\.yaml)", override):
            if not Path(saved[1]).is_file():
                raise DiariskError(f"There is no file {saved[1]}. Check the path.")
            ConfigStore.instance().store(
                "_saved", OmegaConf.load(saved[1]), group="experiment", package="_global_"
            )
        changed.append("experiment=_saved" if saved else override)
    return changed


def _typed[T](kind: type[T], config: Any) -> T:
    return cast(T, OmegaConf.to_object(cast(DictConfig, OmegaConf.merge(OmegaConf.structured(kind), config))))


@contextmanager
def _explained(overrides: Sequence[str]) -> Iterator[None]:
    """Turn Hydra's errors into short ones."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        if isinstance(error, MissingConfigException) and "/" in str(error.missing_cfg_file):
            group, option = str(error.missing_cfg_file).split("/", 1)
            raise unknown(f"{group} option", option, options(group)) from error
        if misspelt := re.match(r"Could not override '(.+?)'\.", str(error)):
            raise _unknown_key(misspelt[1], overrides) from error
        if several := re.match(r"Ambiguous value for argument (.+)", str(error)):
            raise DiariskError(
                f"{several[1]} has several values. Add -m to try each, or write a list as [a,b]."
            ) from error
        inner = error.__cause__ or error.__context__
        cause = inner if isinstance(inner, OmegaConfBaseException) else error
        lines = str(cause).strip().splitlines()[: 4 if isinstance(cause, yaml.YAMLError) else 1]
        where = f" at {key}" if (key := getattr(cause, "full_key", None)) else ""
        raise DiariskError(f"The config is wrong{where}: {' '.join(map(str.strip, lines))}") from error


def _unknown_key(key: str, overrides: Sequence[str]) -> DiariskError:
    groups = [override for override in overrides if re.fullmatch(rf"({'|'.join(GROUPS)})=\w+", override)]
    node: Any = asdict(compose(groups)) | {"experiment": None} if key not in GROUPS else {}
    path = ""
    for part in key.split("."):
        if not isinstance(node, dict) or part not in node:
            break
        node, path = node[part], f"{path}{part}."
    return unknown(
        "setting", key, [path + name for name in node if name[0] != "_"] if isinstance(node, dict) else []
    )
