"""A rule set in words, as data and as a plot."""

from collections.abc import Iterator
from dataclasses import asdict

from abduce.discovery.rules.ruleset import RuleSet
from abduce.files.saved import RESULT_FORMAT, RULE_SET
from abduce.options.spelling import spelled
from abduce.report.blocks import Block, Grid, Text, counted, percent
from abduce.report.canvas import ACCENT, INSIDE, OUTSIDE, Axes, titled
from abduce.report.front import Front
from abduce.report.records import Record, about, subgroup_record
from abduce.report.solutions import STOPS, length_words

# What a subgroup's record says of its own search, which a rule does not have.
_OF_A_SEARCH = ("status", "bound", "objective", "expected", "price", "rows_left")


def _amount(rows: float) -> str:
    return f"{rows:,.0f}" if rows == round(rows) or rows >= 1e5 else f"{rows:,.6g}"


def _class_words(found: RuleSet) -> str:
    low = found.problem.options.question.direction == "low"
    return f"not ({found.problem.target.words})" if low else found.problem.target.words


def _risk_name(found: RuleSet) -> str:
    return "balanced risk" if found.problem.options.rules.balanced else "risk"


def _size(found: RuleSet) -> str:
    return f"{counted(len(found.subgroups), 'rule')} with {counted(found.conditions, 'condition')}"


def _expected(found: RuleSet) -> str:
    if (own := found.expected) is None:
        return "-"
    return f"{percent(own.risk)}  (95% interval {percent(own.low)} to {percent(own.high)})"


def _headline(found: RuleSet) -> str:
    words = _class_words(found)
    if found.conditions:
        return (
            f"{_size(found).capitalize()} cover{'s' * (len(found.subgroups) == 1)} "
            f"{percent(found.recall)} of the rows with {words}, and {percent(found.precision)} "
            "of the rows covered have it."
        )
    guess = f"predicting {words} for {'every' if found.subgroups else 'no'} row"
    if not found.budget and found.status == "optimal":
        return f"No rule does better than {guess} by enough to earn its conditions."
    return f"No rule {'does' if found.status == 'optimal' else 'found does'} better than {guess}."


def _rules_grid(found: RuleSet) -> Grid:
    rows = [
        (
            str(rule.place + 1),
            f"{rule.size:,}",
            percent(found.rate(rule.mask)),
            f"{adds.rows:,}",
            percent(adds.rate),
            percent(adds.recall),
            percent(adds.risk),
        )
        for rule, adds in zip(found.subgroups, found.contributions, strict=True)
    ]
    header = ("rule", "rows", "rate", "rows added", "their rate", "recall so far", "risk so far")
    return Grid(header, rows, ">" * len(header))


def _facts(found: RuleSet) -> Grid:
    problem, size = found.problem, int(found.mask.sum())
    weighted = problem.options.question.weights or problem.options.rules.balanced
    unit, name = "weighted rows" if weighted else "rows", _risk_name(found)
    plain = min(found.risk_without_rules, 1 - found.risk_without_rules)
    facts = [
        ("rows covered", f"{size:,} of {problem.rows:,} ({percent(size / problem.rows)})"),
        ("precision", percent(found.precision)),
        ("recall", percent(found.recall)),
        (name, f"{percent(found.risk)}  ({percent(plain)} for the best constant guess)"),
        ("on new rows", _expected(found)),
        ("errors", f"{_amount(found.errors)} {unit}"),
        ("loss", f"{_amount(found.loss)}  (a wrongly covered row counts once for each rule)"),
    ]
    return Grid((), [fact for fact in facts if fact[1] != "-"], "<<")


def rules_proof(found: RuleSet) -> str:
    problem, options = found.problem, found.problem.options
    if not found.budget and found.status != "optimal":
        return f"Stopped early: {STOPS[found.status]}."
    if not found.budget:
        return spelled("For the best rules of a given size all the same, say --budget.")
    scope = f"set of {'pure ' * options.rules.pure}rules with at most "
    scope += f"{counted(found.budget, 'condition')} in all"
    each = f"Each rule is a description {length_words(problem.max_conditions)}"
    if not problem.table.source.is_context:
        bins = options.scaling.bins
        each += f", in up to {bins} bins a column" if bins else ", at every threshold"
    each += ", that meets the constraints." if problem.inequalities else "."
    if not options.rules.budget:
        each += spelled(" The size was chosen from the data; --budget sets another.")
    if found.status == "optimal":
        return f"Proven optimal: no {scope} has a lower loss. {each}"
    why = STOPS[found.status]
    if found.bound >= found.loss:
        unfinished = "The choice of the size, or of a floor, is unfinished"
        return f"Stopped early: {why}. {unfinished}, but no {scope} has a lower loss. {each}"
    if found.rationed:
        why = spelled("a default run is kept short, and --time-limit gives it longer")
    return f"Not proven: {why}. No {scope} has a loss below {_amount(found.bound)}. {each}"


def rule_list(found: RuleSet) -> Iterator[Block]:
    yield Text(f"Predict {_class_words(found)} where any of these rules holds:", "heading")
    yield Grid((), [(f"{s.place + 1}.", s.description) for s in found.subgroups], "><")


def _listing(found: RuleSet) -> Iterator[Block]:
    if found.conditions:
        yield from rule_list(found)
        yield _rules_grid(found)
    yield _facts(found)


def rules_blocks(found: RuleSet, tables: bool = True) -> Iterator[Block]:
    if tables:
        yield from () if found.conditions else [Text(_headline(found))]
        yield from _listing(found)
    if found.problem.constraints:
        yield Grid(("constraints",), [(str(c),) for c in found.problem.constraints], "<")
    yield Text(rules_proof(found))


def rules_front(found: RuleSet) -> Front:
    backing = (
        f"The {_risk_name(found)} of a wrong prediction is {percent(found.risk)} on these rows"
    )
    if found.expected is not None:
        backing += f", and should be about {percent(found.expected.risk)} on new ones"
    lead = [Text(_headline(found), "finding"), Text(f"{backing}.")]
    return Front(lead, list(_listing(found)))


def rule_rows(found: RuleSet) -> list[Record]:
    return [
        {"description": rule.description, "size": rule.size, "rate": found.rate(rule.mask)}
        | {"rows_added": adds.rows, "rate_added": adds.rate}
        | {"recall_so_far": adds.recall, "risk_so_far": adds.risk}
        for rule, adds in zip(found.subgroups, found.contributions, strict=True)
    ]


def rules_record(found: RuleSet) -> Record:
    names = ("loss", "bound", "errors", "risk", "precision", "recall", "budget", "conditions")
    subgroups = [
        {key: value for key, value in subgroup_record(rule).items() if key not in _OF_A_SEARCH}
        | row
        for rule, row in zip(found.subgroups, rule_rows(found), strict=True)
    ]
    return (
        about(found.problem, found.status, found.seconds, found.subgroups)
        | {"format": RESULT_FORMAT, "kind": RULE_SET}
        | {name: getattr(found, name) for name in names}
        | {
            "expected": found.expected and asdict(found.expected),
            "max_conditions": found.problem.max_conditions or "any",
            "pricing": asdict(found.pricing),
            "subgroups": subgroups,
        }
    )


def rule_by_rule(found: RuleSet, ax: Axes = None) -> Axes:
    """The risk and the recall of the first 0, 1, 2 ... rules."""
    ax = titled(ax, "What each rule adds", "rules")
    risks = [found.risk_without_rules, *(adds.risk for adds in found.contributions)]
    recalls = [0.0, *(adds.recall for adds in found.contributions)]
    ax.plot(recalls, "o-", color=OUTSIDE, label="recall")
    ax.plot(risks, "o-", color=INSIDE, label=_risk_name(found))
    if found.expected is not None:
        ax.plot(len(risks) - 1, found.expected.risk, "D", color=ACCENT, label="on new rows")
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.yaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    ax.set_ylim(-0.03, 1.03)
    ax.legend(frameon=False)
    return ax
