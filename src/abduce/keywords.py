"""Options as users give them, checked: by keyword, on the command line, or in a file."""

from collections.abc import Iterable, Mapping
from typing import Any

from abduce.errors import InputError, listing, unknown
from abduce.options.groups import DECLARED, DEFAULTS, Options
from abduce.options.spelling import ON_COMMAND_LINE
from abduce.options.uses import USES, named


def _shown(value: Any) -> str:
    if getattr(value, "shape", ()):
        return f"a {type(value).__name__}"
    return (listing(value) if isinstance(value, list) else repr(value))[:80]


def _declared_name(key: str, known: Iterable[str] = DECLARED) -> str:
    name = key.replace("-", "_")
    if name in ("depth", "max_depth"):
        raise InputError(f"There is no option {key!r}. The limit on length is max_conditions.")
    if name not in DECLARED:
        raise unknown("option", key, [n.replace("_", "-") if "-" in key else n for n in known])
    return name


def updated(given: Mapping[str, Any], options: Options = DEFAULTS) -> Options:
    """The options with these values. Dashes and underscores are the same; None resets."""
    values = {}
    for key, value in given.items():
        option = DECLARED[_declared_name(key)]
        try:
            values[option.name] = option.default if value is None else option.kind.check(value)
        except (ValueError, OverflowError):
            name = key.replace("_", "-") if ON_COMMAND_LINE.get() else key
            raise InputError(f"{name} must be {option.kind.wanted}, not {_shown(value)}.") from None
    return options.changed(**values)


def refuse_unused(given: Iterable[str], function: str, reads_file: bool = False) -> None:
    """A keyword that has no effect would mislead."""
    used = USES[function] + (named("file") if reads_file else ())
    for key in given:
        if (name := _declared_name(key, used)) not in used:
            users = [other for other, own in USES.items() if name in own] or ["read"]
            raise InputError(f"{function}() does not use {key}. Pass it to {users[0]}().")


def refuse_file_options(given: Iterable[str]) -> None:
    if names := set(given) & set(named("file")):
        raise InputError(f"{min(names)} says how to read a file. Pass it to abduce.read.")
