"""Every option, declared once: its default, its check, its help, and where it applies.

The command line, instance files and Python keywords all come through `Options.updated`. This
module imports nothing heavy, so that `--help` is quick.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from os import PathLike
from typing import Any, Literal

from abduce.errors import InputError, listing, unknown

Group = Literal["file", "data", "question", "solver", "path", "test", "baseline"]
Check = Callable[[Any], Any]

DEFAULT_LENGTH = 4


@dataclass(frozen=True)
class Amount:
    """A number, or a percentage of something that the option names."""

    number: float
    percent: bool = False

    def __str__(self) -> str:
        return f"{self.number:.15g}" + "%" * self.percent


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Real | PathLike):
        raise ValueError("a name")
    return str(value)


def _label(value: Any) -> str:
    return str(value) if type(value).__name__ == "bool" else _text(value)


def _flag(value: Any) -> bool:
    if type(value).__name__ != "bool":
        raise ValueError("true or false")
    return bool(value)


def _real(low: float = -math.inf, high: float = math.inf, strict: bool = False) -> Check:
    wanted = "a number"
    if math.isfinite(low):
        wanted += f" above {low:g}" if strict else f" of at least {low:g}"
    if math.isfinite(high):
        wanted += f" and below {high:g}" if strict else f" and at most {high:g}"

    def check(value: Any) -> float:
        try:
            number = float(_text(value))
        except ValueError:
            raise ValueError(wanted) from None
        if not (
            math.isfinite(number) and (low < number < high if strict else low <= number <= high)
        ):
            raise ValueError(wanted)
        return number

    return check


def _whole(low: int, high: int = 10**9, *words: str) -> Check:
    def check(value: Any) -> int | str:
        if isinstance(value, str) and value.strip().lower() in words:
            return value.strip().lower()
        typed = isinstance(value, str) and value.strip().isdecimal() and len(value) < 30
        given = isinstance(value, Integral) and not isinstance(value, bool)
        if not ((typed or given) and low <= int(value) <= high):
            others = "".join(f", or {word}" for word in words)
            raise ValueError(f"a whole number from {low} to {high:,}{others}")
        return int(value)

    return check


def _choice(*words: str) -> Check:
    def check(value: Any) -> str:
        if not isinstance(value, str) or value.lower() not in words:
            raise ValueError(f"one of {listing(words)}")
        return value.lower()

    return check


def _amount(value: Any) -> Amount:
    text = str(value).strip()
    try:
        return Amount(_real()(text.removesuffix("%")), text.endswith("%"))
    except ValueError:
        raise ValueError("a number or a percentage") from None


def _size(value: Any) -> Amount:
    amount = _amount(value)
    whole = amount.number == int(amount.number)
    if amount.number < 0 or (amount.number > 100 if amount.percent else not whole):
        raise ValueError("a number of rows such as 50, or a share such as 5%")
    return amount


def _share(value: Any) -> float:
    amount = _amount(value)
    return float(_real(0, 1, strict=True)(amount.number / (100 if amount.percent else 1)))


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _texts(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        raise ValueError("a list")
    return tuple(dict.fromkeys(_text(item) for item in _items(value)))


def _codes(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{name}={code}" for name, codes in value.items() for code in _texts(codes))
    return _texts(value)


def _per_column(check: Check, form: str) -> Check:
    def pairs(value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            parts = [text.rpartition("=") for text in _texts(value)]
            if not all(name for name, _, _ in parts):
                raise ValueError(form)
            value = {name.strip(): number for name, _, number in parts}
        return {_text(name): check(number) for name, number in value.items()}

    return pairs


def _orders(value: Any) -> dict[str, tuple[str, ...]]:
    if isinstance(value, Mapping):
        return {_text(name): _texts(levels) for name, levels in value.items()}
    parts = [text.partition("=") for text in _texts(value)]
    return {name: _texts(levels.split(",") if levels else ()) for name, _, levels in parts}


QUALITIES = ("score", "wracc", "binomial", "shift", "chi-square", "information-gain", "treatment")


def _quality(value: Any) -> str:
    name = str(value).lower().replace("_", "-")
    try:
        return name if name in QUALITIES else f"size^{_real(0, 1)(name.removeprefix('size^')):g}"
    except ValueError:
        raise ValueError(f"one of {listing(QUALITIES)}, or size^A with A from 0 to 1") from None


def _shown(value: Any) -> str:
    if hasattr(value, "shape") and value.shape:
        return f"a {type(value).__name__}"
    return (listing(value) if isinstance(value, list) else repr(value))[:80]


def _option(
    group: Group, check: Check, default: Any, value: str, text: str, each: str | None = None
) -> Any:
    """`value` is the help's placeholder. `each` is the flag that adds one item to a list option."""
    about = {"group": group, "check": check, "value": value, "help": text, "each": each}
    return field(default_factory=lambda: check(default) if each else default, metadata=about)


@dataclass(frozen=True)
class Options:
    # fmt: off
    encoding: str | None = _option("file", _text, None, "NAME",
        "the text encoding, if it is not UTF-8, UTF-16 or Windows-1252")
    sheet: str | None = _option("file", _text, None, "NAME",
        "the worksheet of an Excel file")
    header: bool = _option("file", _flag, True, "",
        "the first row holds cells, not names")
    context: bool = _option("file", _flag, False, "",
        "read the table as a cross table: each column is an attribute")
    join: str | None = _option("file", _text, None, "FILE",
        "a table of further columns, such as the target, with one row for each object")

    target: str | None = _option("data", _text, None, "COL",
        "the outcome")
    positive: str | None = _option("question", _label, None, "VALUE",
        "the target's value of interest; not needed for 0/1, true/false or yes/no")
    objective: str | None = _option("data", _text, None, "COL",
        "in place of a target: a column of row weights, whose plain sum is maximised")
    weights: str | None = _option("data", _text, None, "COL",
        "case weights")
    exclude: tuple[str, ...] = _option("data", _texts, (), "COL",
        "make no conditions from this column", "exclude")
    include: tuple[str, ...] = _option("data", _texts, (), "COL",
        "make conditions from this column though it looks like an identifier", "include")
    nominal: tuple[str, ...] = _option("data", _texts, (), "COL",
        "treat the column's values as unordered labels", "nominal")
    ordinal: Mapping[str, tuple[str, ...]] = _option("data", _orders, (), "COL[=A,B,C]",
        "treat the column's labels as ordered", "ordinal")
    missing: tuple[str, ...] = _option("data", _codes, (), "[COL=]CODE",
        "a further code for a missing cell, such as -99", "missing")
    decimal: str | None = _option("data", _choice("point", "comma"), None, "point|comma",
        "the decimal mark, where 1,234 or 1.234 could mean two things")
    date_order: str | None = _option("data", _choice("dmy", "mdy"), None, "dmy|mdy",
        "whether 01/02/2024 has the day or the month first")
    bins: int | None = _option("data", _whole(2), None, "N",
        "at most N quantile bins a column (default: every threshold)")
    negations: bool = _option("data", _flag, False, "",
        "allow != on nominal columns")
    co_outcomes: tuple[str, ...] = _option("data", _texts, (), "COL",
        "a related outcome, scored beside the target", "co-outcome")
    treatment: str | None = _option("data", _text, None, "COL",
        "a randomised 0/1 treatment: find where its effect is largest")

    max_conditions: int | str | None = _option("question", _whole(1, 10**6, "any"), None, "K|any",
        f"the longest description (default: {DEFAULT_LENGTH}; any for a formal context)")
    min_size: Amount | None = _option("question", _size, None, "N|P%",
        "the fewest rows in the subgroup")
    constraints: tuple[str, ...] = _option("question", _texts, (), "TEXT",
        "a linear constraint, such as 'mean(age) <= 45'", "constraint")
    require: tuple[str, ...] = _option("question", _texts, (), "CONDITION",
        "a condition that the description must have", "require")
    forbid: tuple[str, ...] = _option("question", _texts, (), "CONDITION",
        "a condition that the description must not have", "forbid")
    ivanov: Mapping[str, Amount] = _option("question", _per_column(_amount, "COL=FLOOR"), (),
        "COL=C|P%", "a floor on a co-outcome's score, or P% of its best score", "ivanov")
    ivanov_sum: Amount | None = _option("question", _amount, None, "C|P%",
        "a floor on the score of the co-outcomes' sum")
    tikhonov: Mapping[str, float] = _option("question", _per_column(_real(0), "COL=LAMBDA"), (),
        "COL=LAMBDA", "add LAMBDA times a co-outcome's score to the objective", "tikhonov")
    rasch: bool = _option("question", _flag, False, "",
        "replace the target by its Rasch solution probability, given the co-outcomes")
    reverse: tuple[str, ...] = _option("question", _texts, (), "COL",
        "a co-outcome that points the other way", "reverse")
    regularize: str = _option("question", _choice("none", "auto"), "none", "auto",
        "choose the regularisation and the length by cross-validation")
    quality: str = _option("question", _quality, "score", "NAME",
        "score (default), wracc, binomial, shift, size^A, chi-square or information-gain")
    direction: str = _option("question", _choice("high", "low", "both"), "high", "high|low|both",
        "look for a high outcome (default), a low one, or each in turn")
    each_class: bool = _option("question", _flag, False, "",
        "take each value of the target in turn as the positive one")
    top: int = _option("question", _whole(1), 1, "K",
        "find up to K subgroups")
    max_overlap: float = _option("question", _real(0, 1), 0.5, "J",
        "the largest Jaccard overlap with an earlier subgroup (default: 0.5)")

    solver: str = _option("solver", _choice("auto", "highs", "search"), "auto", "auto|highs|search",
        "auto: the search narrows the program as far as it can, and HiGHS ends it")
    presolve: bool = _option("solver", _flag, True, "",
        "give HiGHS the whole program")
    time_limit: float = _option("solver", _real(0, strict=True), 60.0, "S",
        "seconds for the solve, or for each of many inner solves (default: 60)")
    threads: int | None = _option("solver", _whole(1, 1024), None, "N",
        "how many cores to use (default: all)")
    seed: int = _option("solver", _whole(0, 2**63 - 1), 0, "N",
        "the seed of everything random (default: 0)")
    scheduler: str | None = _option("solver", _text, None, "ADDRESS",
        "run permutations, bootstraps and folds on this Dask cluster")

    over: str | None = _option("path", _choice("floor", "length"), None, "floor|length",
        "vary the floor on the co-outcomes, or the number of conditions")
    points: int = _option("path", _whole(2), 40, "N",
        "past N points, give the trade-off on a grid of N floors (default: 40)")

    permutations: int | None = _option("test", _whole(1), None, "B",
        "how many permutations (default: 999)")
    null: str | None = _option("test", _choice("marginal", "joint", "target", "conditional"), None,
        "NAME", "the permutations' null hypothesis: marginal, joint, target or conditional")
    stop_after: int | None = _option("test", _whole(1), None, "H",
        "stop early once H permutations reach the observed score")
    distribution: bool = _option("test", _flag, False, "",
        "solve every permutation in full, for the null distribution")
    holdout: float | None = _option("test", _share, None, "SHARE",
        "test on this share of the rows, after learning on the rest")
    strata: str | None = _option("test", _text, None, "COL",
        "the survey's strata")
    unit: str | None = _option("test", _text, None, "COL",
        "the survey's primary sampling units")
    bootstraps: int = _option("test", _whole(0), 0, "B",
        "measure stability over B bootstrap samples")

    hypotheses: int | str = _option("baseline", _whole(1, 10**6, "auto", "bound"), "auto",
        "N|auto|bound", "N, as many as minimise the empirical risk (default), or by the bound")
    eps: float = _option("baseline", _real(0, 1, strict=True), 0.1, "E",
        "for the bound: cover what one hypothesis covers with probability above E")
    delta: float = _option("baseline", _real(0, 1, strict=True), 0.05, "D",
        "for the bound: the chance that it fails")
    tolerance: float = _option("baseline", _real(0, 1), 0.0, "SHARE",
        "the share of counter-examples among the rows of a hypothesis (default: 0)")
    attempts: int | None = _option("baseline", _whole(1), None, "N",
        "the most concepts to draw (default: by the size of the table)")
    test_share: float = _option("baseline", _share, 0.5, "SHARE",
        "the share of rows kept for the test risk (default: 0.5)")
    # fmt: on

    def updated(self, given: Mapping[str, Any]) -> "Options":
        """With these values, checked. Dashes and underscores are the same; None resets."""
        changes = {}
        for key, value in given.items():
            name = key.replace("-", "_")
            if name in ("depth", "max_depth"):
                raise InputError(
                    f"There is no option {key!r}. The limit on length is max_conditions."
                )
            if name not in DECLARED:
                raise unknown(
                    "option", key, [n if "_" in key else n.replace("_", "-") for n in DECLARED]
                )
            try:
                check = DECLARED[name]["check"]
                changes[name] = getattr(_DEFAULTS, name) if value is None else check(value)
            except ValueError as error:
                shown = _shown(value)
                raise InputError(f"{key.replace('_', '-')} must be {error}, not {shown}.") from None
        new = replace(self, **changes)
        # Lifting a floor must not turn its co-outcome into a source of conditions.
        lifted = tuple(name for name in self.all_co_outcomes if name not in new.all_co_outcomes)
        kept = new.co_outcomes + (() if "co_outcomes" in changes else lifted)
        return replace(new, co_outcomes=kept)

    def given(self) -> dict[str, Any]:
        """The values that differ from the defaults, as an instance file would hold them."""

        def plain(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {key: plain(item) for key, item in value.items()}
            if isinstance(value, Amount):
                return str(value) if value.percent else value.number
            return list(value) if isinstance(value, tuple) else value

        changed = (name for name in DECLARED if getattr(self, name) != getattr(_DEFAULTS, name))
        return {name.replace("_", "-"): plain(getattr(self, name)) for name in changed}

    @property
    def all_co_outcomes(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys((*self.co_outcomes, *self.ivanov, *self.tikhonov, *self.reverse))
        )

    @property
    def regularized(self) -> bool:
        """Whether co-outcomes shape the result, or are only reported."""
        tuned = self.regularize == "auto" and bool(self.all_co_outcomes)
        return bool(self.ivanov or self.tikhonov or self.rasch or self.ivanov_sum) or tuned


DECLARED = {declared.name: declared.metadata for declared in fields(Options)}
_DEFAULTS = Options()
# The options that say how one file is written, which a saved result cannot know.
READING = ("encoding", "sheet", "header", "context", "join", "missing", "decimal", "date_order")
