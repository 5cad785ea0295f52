"""The options in their groups, each with its kind, its default and its help.

An option on the command line, its key in an instance file and its Python keyword are one name.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from abduce.options.kinds import (
    AMOUNT,
    CODES,
    COLUMN,
    COLUMNS,
    FLAG,
    LABELS,
    NAME,
    ORDERS,
    SHARE,
    SIZE,
    TEXTS,
    Amount,
    Kind,
    choice,
    or_power,
    or_word,
    per_column,
    real,
    whole,
)

DEFAULT_LENGTH = 4
SOLVE_SECONDS, RESAMPLING_SECONDS, SECONDS_PER_MILLION = 60, 600, 10
_QUALITIES = ("score", "wracc", "binomial", "shift", "chi-square", "information-gain", "treatment")
_METRICS = (
    "error", "false-positive", "false-negative", "log-loss", "squared", "absolute", "calibration"
)  # fmt: skip


def _option(kind: Kind, default: Any, placeholder: str, text: str, **more: Any) -> Any:
    about = {"kind": kind, "default": default, "placeholder": placeholder, "help": text, **more}
    return field(default_factory=lambda: default, metadata=about)


# fmt: off
@dataclass(frozen=True)
class FileOptions:
    """the file"""

    encoding: str | None = _option(NAME, None, "NAME",
        "the text encoding, if it is not UTF-8, UTF-16 or Windows-1252")
    sheet: str | None = _option(NAME, None, "NAME",
        "the worksheet of a workbook, or the data frame in an R file")
    header: bool = _option(FLAG, True, "",
        "the first row holds cells, not names", since=2)
    context: bool = _option(FLAG, False, "",
        "read the table as a cross table: each column is an attribute")
    join: str | None = _option(NAME, None, "FILE",
        "a table of further columns, such as the target, with one row for each object")


@dataclass(frozen=True)
class CellOptions:
    """the cells"""

    nominal: tuple[str, ...] = _option(COLUMNS, (), "COL",
        "treat the column's values as unordered labels")
    ordinal: Mapping[str, tuple[str, ...]] = _option(ORDERS, {}, "COL[=A,B,C]",
        "treat the column's labels as ordered; put a level in double quotes if it holds a comma")
    missing: tuple[str, ...] = _option(CODES, (), "[COL=]CODE",
        "a further code for a missing cell, such as -99")
    decimal: str | None = _option(choice("point", "comma"), None, "point|comma",
        "the decimal mark, where 1,234 or 1.234 could mean two things")
    date_order: str | None = _option(choice("dmy", "mdy"), None, "dmy|mdy",
        "whether 01/02/2024 has the day or the month first")


@dataclass(frozen=True)
class ScalingOptions:
    """the conditions"""

    exclude: tuple[str, ...] = _option(COLUMNS, (), "COL",
        "make no conditions from this column")
    include: tuple[str, ...] = _option(COLUMNS, (), "COL",
        "make conditions from this column though it looks like an identifier")
    bins: int | None = _option(whole(2), None, "N",
        "at most N quantile bins a column (default: every threshold)")
    negations: bool = _option(FLAG, False, "",
        "allow != on nominal columns")
    sets: bool = _option(FLAG, False, "",
        "allow any set of a nominal column's labels as one condition", since=2)
    missing_conditions: bool = _option(FLAG, True, "",
        "make no conditions 'is missing' and 'is known'", since=2)


@dataclass(frozen=True)
class QuestionOptions:
    """the question"""

    target: str | None = _option(COLUMN, None, "COL",
        "the outcome")
    positive: tuple[str, ...] = _option(LABELS, (), "VALUE",
        "the target's value of interest; not needed for 0/1, true/false or yes/no")
    each_class: bool = _option(FLAG, False, "",
        "take each value of the target in turn as the positive one")
    direction: str = _option(choice("high", "low", "both"), "high", "high|low|both",
        "look for a high outcome (default), a low one, or each in turn")
    objective: str | None = _option(COLUMN, None, "COL",
        "in place of a target: a column of row weights, whose plain sum is maximised")
    ranks: bool = _option(FLAG, False, "",
        "count a numeric target by rank, so that no few rows decide", since=2)
    adjust: tuple[str, ...] = _option(COLUMNS, (), "COL",
        "hold this column fixed; it gives no conditions", since=2)
    event: str | None = _option(COLUMN, None, "COL",
        "the target is a time, and this says if it was observed (1) or censored (0)", since=2)
    observed: tuple[str, ...] = _option(LABELS, (), "VALUE",
        "the event's value where it was observed; not needed for 0/1 or yes/no", since=2)
    treatment: str | None = _option(COLUMN, None, "COL",
        "a randomised treatment: find where its effect is largest")
    treated: tuple[str, ...] = _option(LABELS, (), "VALUE",
        "the treated arm; not needed for 0/1, true/false or yes/no", since=2)
    control: tuple[str, ...] = _option(LABELS, (), "VALUE",
        "the control arm; rows of other arms are dropped", since=2)
    observational: bool = _option(FLAG, False, "",
        "the treatment was not randomised, and may depend on the covariates", since=2)
    slope: str | None = _option(COLUMN, None, "COL",
        "find where the slope on this column, or the gap between its two groups, is largest",
        since=2)
    prediction: str | None = _option(COLUMN, None, "COL",
        "a model's prediction of the target: find where it is worst", since=2)
    metric: str | None = _option(choice(*_METRICS), None, "NAME",
        f"the model's loss: {', '.join(_METRICS[:-1])} or {_METRICS[-1]}", since=2)
    weights: str | None = _option(COLUMN, None, "COL",
        "case weights")
    strata: str | None = _option(COLUMN, None, "COL",
        "the survey's strata")
    unit: str | None = _option(COLUMN, None, "COL",
        "the survey's primary sampling units")


@dataclass(frozen=True)
class SubgroupOptions:
    """the subgroups"""

    max_conditions: int | str | None = _option(whole(1, 10**6, "auto", "any"), None, "K|auto|any",
        f"the longest description (default: auto, which is {DEFAULT_LENGTH} and a price on each)")
    price: float | str | None = _option(or_word(real(0, 1e100), "auto"), None, "P|auto",
        "what each condition past the first must add to the objective", since=2)
    min_size: Amount | None = _option(SIZE, None, "N|P%",
        "the fewest rows in the subgroup")
    constraints: tuple[str, ...] = _option(TEXTS, (), "TEXT",
        "a linear constraint, such as 'mean(age) <= 45'", singular="constraint")
    require: tuple[str, ...] = _option(TEXTS, (), "CONDITION",
        "a condition that the description must have")
    forbid: tuple[str, ...] = _option(TEXTS, (), "CONDITION",
        "a condition that the description must not have")
    quality: str = _option(or_power(choice(*_QUALITIES), "size^"), "score", "NAME",
        "score (default), wracc, binomial, shift, size^A, chi-square or information-gain")
    top: int = _option(whole(1), 1, "K",
        "find up to K subgroups, each the best on the rows that earlier ones leave")
    max_overlap: float | None = _option(real(0, 1), None, "J",
        "list subgroups of all rows, whose Jaccard overlap with earlier ones is at most J")

    @property
    def quality_name(self) -> str:
        """A trial's quality is its score."""
        return "score" if self.quality == "treatment" else self.quality


@dataclass(frozen=True)
class RegularizationOptions:
    """the co-outcomes"""

    co_outcomes: tuple[str, ...] = _option(COLUMNS, (), "COL",
        "a related outcome, scored beside the target", singular="co-outcome")
    reverse: tuple[str, ...] = _option(COLUMNS, (), "COL",
        "a co-outcome that points the other way")
    ivanov: Mapping[str, Amount] = _option(per_column(AMOUNT, "COL=FLOOR"), {}, "COL=C|P%",
        "a floor on a co-outcome's score, or P% of its best score")
    ivanov_sum: Amount | None = _option(AMOUNT, None, "C|P%",
        "a floor on the score of the co-outcomes' sum")
    tikhonov: Mapping[str, float] = _option(per_column(real(0, 1e9), "COL=LAMBDA"), {},
        "COL=LAMBDA", "add LAMBDA times a co-outcome's score to the objective")
    rasch: bool = _option(FLAG, False, "",
        "replace the target by its Rasch solution probability, given the co-outcomes")
    regularize: str = _option(choice("none", "auto"), "none", "auto",
        "choose the regularisation and the length by cross-validation")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """All co-outcomes, whichever option names them."""
        named = (*self.co_outcomes, *self.ivanov, *self.tikhonov, *self.reverse)
        return tuple(dict.fromkeys(named))

    @property
    def by_hand(self) -> bool:
        return bool(self.ivanov or self.tikhonov or self.rasch or self.ivanov_sum)

    @property
    def tuned(self) -> bool:
        return self.regularize == "auto"


@dataclass(frozen=True)
class SolverOptions:
    """the solver"""

    solver: str = _option(choice("auto", "highs", "search"), "auto", "auto|highs|search",
        "auto: the search narrows the program as far as it can, and HiGHS ends it")
    presolve: bool = _option(FLAG, True, "",
        "give HiGHS the whole program")
    time_limit: float | None = _option(real(0, strict=True), None, "S",
        f"seconds in all (default: {SOLVE_SECONDS}, or {RESAMPLING_SECONDS} with resampling, "
        f"and at least {SECONDS_PER_MILLION} for each million rows)")
    threads: int | None = _option(whole(1, 1024), None, "N",
        "how many cores to use (default: all)")
    seed: int = _option(whole(0, 2**63 - 1), 0, "N",
        "the seed of everything random (default: 0)")
    scheduler: str | None = _option(NAME, None, "ADDRESS",
        "run permutations, bootstraps and folds on this Dask cluster")


@dataclass(frozen=True)
class PathOptions:
    """the path"""

    over: str | None = _option(choice("floor", "length"), None, "floor|length",
        "vary the floor on the co-outcomes, or the number of conditions")
    points: int = _option(whole(2), 40, "N",
        "past N points, give the trade-off on a grid of N floors (default: 40)")


@dataclass(frozen=True)
class TestOptions:
    """the test"""

    permutations: int | None = _option(whole(1), None, "B",
        "how many permutations (default: 999)")
    null: str | None = _option(choice("marginal", "joint", "target", "conditional"), None, "NAME",
        "the permutations' null hypothesis: marginal, joint, target or conditional")
    stop_after: int | None = _option(whole(1), None, "H",
        "stop early once H permutations reach the observed score")
    distribution: bool = _option(FLAG, False, "",
        "solve every permutation in full, for the null distribution")
    holdout: float | None = _option(SHARE, None, "SHARE",
        "test on this share of the rows, after learning on the rest")
    bootstraps: int = _option(whole(0), 0, "B",
        "measure stability over B bootstrap samples")


@dataclass(frozen=True)
class LearnerOptions:
    """the sampled classifier"""

    hypotheses: int | str = _option(whole(1, 10**6, "auto", "bound"), "auto", "N|auto|bound",
        "N, as many as minimise the empirical risk (default), or by the bound")
    eps: float = _option(real(1e-12, 1, strict=True), 0.1, "E",
        "for the bound: cover what one hypothesis covers with probability above E")
    delta: float = _option(real(0, 1, strict=True), 0.05, "D",
        "for the bound: the chance that it fails")
    tolerance: float = _option(real(0, 1), 0.0, "SHARE",
        "the share of counter-examples among the rows of a hypothesis (default: 0)")
    attempts: int | None = _option(whole(1), None, "N",
        "the most concepts to draw (default: by the size of the table)")


@dataclass(frozen=True)
class ComparisonOptions:
    """the comparison"""

    test_share: float = _option(SHARE, 0.5, "SHARE",
        "the share of rows kept for the test risk (default: 0.5)")


@dataclass(frozen=True)
class RuleOptions:
    """the rule set"""

    budget: int | None = _option(whole(1, 1000), None, "N",
        "the most conditions in all rules together (default: chosen from the data)", since=2)
    balanced: bool = _option(FLAG, False, "",
        "weigh both classes alike", since=2)
    pure: bool = _option(FLAG, False, "",
        "allow no counter-example in any rule", since=2)
# fmt: on


@dataclass(frozen=True)
class Options:
    """One of each group, as an instance file may set them."""

    question: QuestionOptions = field(default_factory=QuestionOptions)
    subgroup: SubgroupOptions = field(default_factory=SubgroupOptions)
    regularization: RegularizationOptions = field(default_factory=RegularizationOptions)
    scaling: ScalingOptions = field(default_factory=ScalingOptions)
    cells: CellOptions = field(default_factory=CellOptions)
    file: FileOptions = field(default_factory=FileOptions)
    solver: SolverOptions = field(default_factory=SolverOptions)
    path: PathOptions = field(default_factory=PathOptions)
    test: TestOptions = field(default_factory=TestOptions)
    learner: LearnerOptions = field(default_factory=LearnerOptions)
    comparison: ComparisonOptions = field(default_factory=ComparisonOptions)
    rules: RuleOptions = field(default_factory=RuleOptions)

    def __getitem__(self, name: str) -> Any:
        return getattr(getattr(self, DECLARED[name].group), name)

    def changed(self, **values: Any) -> "Options":
        """With these values, which have their options' types already."""
        by_group: dict[str, dict[str, Any]] = {}
        for name, value in values.items():
            by_group.setdefault(DECLARED[name].group, {})[name] = value
        new = replace(self, **{g: replace(getattr(self, g), **own) for g, own in by_group.items()})
        # Lifting a floor must not turn its co-outcome into a source of conditions.
        before, after = self.regularization, new.regularization
        lifted = tuple(name for name in before.names if name not in after.names)
        if lifted and "co_outcomes" not in values:
            return new.changed(co_outcomes=after.co_outcomes + lifted)
        return new

    def given(self) -> dict[str, Any]:
        """The values that differ from the defaults, as an instance file would hold them."""
        changed = (name for name, option in DECLARED.items() if self[name] != option.default)
        given = {name.replace("_", "-"): _stored(self[name]) for name in changed}
        if len(self.question.positive) == 1:
            [given["positive"]] = self.question.positive
        return given

    def clashes(self) -> Iterator[str]:
        """What is wrong with these options together, whatever the data."""
        question, regularization = self.question, self.regularization
        if question.target and question.objective:
            yield "Give a target or an objective, not both."
        if question.each_class and question.positive:
            yield "Give --positive or --each-class, not both."
        if self.subgroup.quality == "treatment" and not question.treatment:
            yield "--quality treatment needs --treatment."
        if (question.treated or question.control or question.observational) and (
            not question.treatment
        ):
            yield "--treated, --control and --observational need --treatment."
        if question.observed and not question.event:
            yield "--observed needs --event."
        if question.metric and not question.prediction:
            yield "--metric needs --prediction."
        if self.solver.solver == "search" and not self.solver.presolve:
            yield "--no-presolve is for HiGHS, not --solver search."
        if set(self.cells.nominal) & set(self.cells.ordinal):
            yield "A column cannot be both nominal and ordinal."
        if set(self.scaling.include) & set(self.scaling.exclude):
            yield "A column cannot be both included and excluded."
        if (regularization.rasch or regularization.ivanov_sum) and not regularization.names:
            yield "--rasch and --ivanov-sum need co-outcomes. Name them with --co-outcome."
        if regularization.tuned and regularization.by_hand:
            yield (
                "--regularize auto chooses the regularisation. Name co-outcomes with "
                "--co-outcome alone."
            )


def _stored(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _stored(item) for key, item in value.items()}
    if isinstance(value, Amount):
        return str(value) if value.percent else value.number
    return list(value) if isinstance(value, tuple) else value


@dataclass(frozen=True)
class Option:
    name: str
    group: str
    kind: Kind
    default: Any
    placeholder: str  # empty for a switch
    help: str
    singular: str | None = None  # of a list's name, for the flag that adds one item
    since: int = 1  # the first format of saved results that knows it

    @property
    def repeatable(self) -> bool:
        return isinstance(self.default, tuple | dict)

    @property
    def flag(self) -> str:
        negation = "no-" if self.default is True else ""
        return f"--{negation}{self.singular or self.name.replace('_', '-')}"


DEFAULTS = Options()
GROUPS = {group.name: getattr(DEFAULTS, group.name) for group in fields(Options)}
DECLARED = {
    own.name: Option(own.name, name, **own.metadata)
    for name, group in GROUPS.items()
    for own in fields(group)
}
