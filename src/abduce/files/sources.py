"""Any input as cells and options: a table, a context, or an instance file that names one."""

import time
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from abduce.data.readers.formats import read_source
from abduce.data.readers.text import read_text
from abduce.data.table import Source, header
from abduce.errors import InputError
from abduce.keywords import updated
from abduce.options.groups import Options

INSTANCE_FORMAT = 2


def check_format(path: Path, found: Any, known: int) -> None:
    if type(found) is not int or found < 1:
        raise InputError(f"{path}: format must be a whole number from 1.")
    if found > known:
        raise InputError(
            f"{path} has format {found}, which needs a newer abduce. This one reads {known}."
        )


def _defaults_of_format_1(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that keep the answer of such a file what it was."""
    kept: dict[str, Any] = {"missing_conditions": False, "max_overlap": 0.5}
    return kept if given.get("max_conditions") else kept | {"price": 0}


def read_instance(path: Path, overrides: Mapping[str, Any]) -> tuple[Path, dict[str, Any]]:
    """The data file that an instance file names, and its options."""
    try:
        given = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    version = given.pop("format", INSTANCE_FORMAT)
    check_format(path, version, INSTANCE_FORMAT)
    data = given.pop("data", None)
    try:
        updated(given)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(data, str) or data.lower().endswith(".toml"):
        raise InputError(f'{path} must name its table, as in data = "survey.csv".')
    if "join" in given:
        given["join"] = str(path.parent / str(given["join"]))
    given = {key.replace("-", "_"): value for key, value in given.items()}
    if version == 1:
        given = _defaults_of_format_1(given | dict(overrides)) | given
    return path.parent / data, given


def read_input(
    path: Path, overrides: Mapping[str, Any], on_demand: bool = False
) -> tuple[Source, Options]:
    """From Parquet, an excluded column is read only when it is used. `on_demand`, each one is."""
    started = time.perf_counter()
    data, given = read_instance(path, overrides) if path.suffix.lower() == ".toml" else (path, {})
    options = updated(overrides, updated(given))
    excluded = {name.casefold() for name in header(options.scaling.exclude)}

    def wanted(name: str) -> bool:
        return not on_demand and header([name])[0].casefold() not in excluded

    source = read_source(data, options.file, wanted)
    files = tuple(dict.fromkeys((str(path), *source.files)))
    return replace(source, files=files, seconds=time.perf_counter() - started), options
