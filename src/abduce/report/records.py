"""Results as plain data: what `--json` prints and `to_frame` tabulates."""

from collections.abc import Iterable
from dataclasses import asdict
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from abduce import __version__
from abduce.discovery.paths import TradeOff
from abduce.discovery.prepare import Fit
from abduce.files.saved import FIRST_FORMAT, condition_record, format_of
from abduce.inference.holdout import HoldoutTest
from abduce.inference.permutation import PermutationTest
from abduce.problem.application import Application, Coverage
from abduce.problem.inspection import Inspection
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution, Subgroup
from abduce.report.route import route_record
from abduce.report.solutions import data_notes, objective_name
from abduce.targets.figures import Figures

if TYPE_CHECKING:
    from abduce.baseline.comparison import Comparison
    from abduce.inference.verdict import Verdict

Record = dict[str, Any]


def plain_data(value: Any) -> Any:
    """Only what JSON has. Infinite numbers become null."""
    if isinstance(value, dict):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain_data(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not isfinite(value) else value


def _differs_from_score(subgroup: Subgroup) -> bool:
    """Whether something else was maximised."""
    problem = subgroup.problem
    return objective_name(problem) != "score" or bool(subgroup.price) or problem.left is not None


def expected_record(subgroup: Subgroup) -> Record | None:
    return None if subgroup.expected is None else asdict(subgroup.expected)


def subgroup_figures(subgroup: Subgroup) -> Record:
    names = (
        "description",
        "size",
        "score",
        "inside",
        "outside",
        "wracc",
        "lift",
        "direction",
        "positive",
        "status",
        "bound",
    )
    record = {name: getattr(subgroup, name) for name in names}
    if _differs_from_score(subgroup):
        record["objective"] = subgroup.objective
    if effects := subgroup.effects:
        record["effect_inside"], record["effect_outside"] = effects
    return record


def subgroup_row(subgroup: Subgroup) -> Record:
    """One line of a data frame."""
    expected = expected_record(subgroup) or {}
    names = {"score": "expected", "low": "expected_low", "high": "expected_high"}
    return (
        subgroup_figures(subgroup)
        | {name: expected.get(key) for key, name in names.items()}
        | {f"score({name})": score for name, score in subgroup.co_outcomes.items()}
    )


def figures_record(figures: Figures) -> list[Record]:
    return [
        {
            "name": figure.name,
            "value": figure.value,
            "interval": figure.interval,
            "rows": figure.rows,
        }
        for figure in figures.all
    ]


def subgroup_record(subgroup: Subgroup) -> Record:
    pairs = zip(subgroup.conditions, subgroup.losses, subgroup.unanswered, strict=True)
    exact = subgroup.problem.target.weights.exact
    return subgroup_figures(subgroup) | {
        "exact_score": str(subgroup.exact_score) if exact else None,
        "expected": expected_record(subgroup),
        "price": subgroup.price,
        "rows_left": None if subgroup.problem.left is None else asdict(subgroup.standing),
        "covered": asdict(subgroup.covered),
        "conditions": [
            condition_record(condition)
            | {"loss": loss, "missing": missing and {"rows": missing.rows, "rate": missing.value}}
            for condition, loss, missing in pairs
        ],
        "co_outcomes": subgroup.co_outcomes,
        "intent": [str(condition) for condition in subgroup.intent.conditions],
        "shortest": subgroup.shortest,
        "figures": figures_record(subgroup.figures),
        "exhibits": [asdict(exhibit) for exhibit in subgroup.figures.exhibits],
        "remarks": subgroup.figures.remarks,
    }


def _fit_record(fit: Fit) -> Record:
    record: Record = {"constraints": [str(constraint) for constraint in fit.problem.constraints]}
    record["floors"] = {name: {"floor": c, "best": best} for name, (c, best) in fit.floors.items()}
    if fit.rasch is not None:
        names = ("items", "difficulties", "errors", "infit", "outfit", "log_likelihood")
        record["rasch"] = {name: getattr(fit.rasch, name) for name in names}
    if (tuning := fit.tuning) is not None:
        curve = zip(tuning.settings, tuning.means, tuning.errors, strict=True)
        record["chosen"] = asdict(tuning.chosen)
        record["curve"] = [asdict(s) | {"score": mean, "error": error} for s, mean, error in curve]
    return record


def about(problem: Problem, status: str, seconds: float, found: Iterable[Subgroup]) -> Record:
    return {
        "format": format_of(problem.options, (own for s in found for own in s.conditions)),
        "version": __version__,
        "status": status,
        "rows": problem.rows,
        "dropped_rows": problem.dropped,
        "left_out": problem.cast.left_out,
        "notes": data_notes(problem.cast),
        "options": problem.options.given(),
        "seconds": {**problem.seconds, "solve": seconds},
    }


def solution_record(solution: Solution) -> Record:
    record = about(solution.problem, solution.status, solution.seconds, solution.subgroups) | {
        "solver": solution.solver,
        "score": solution.score,
        "bound": solution.bound,
        "max_conditions": solution.max_conditions or "any",
        "price": solution.price,
        "subgroups": [subgroup_record(subgroup) for subgroup in solution.subgroups],
        "nodes": solution.nodes,
        "program": solution.program
        and dict(zip(("rows", "conditions"), solution.program, strict=True)),
        **route_record(solution.route),
        "conflicts": [asdict(conflict) for conflict in solution.conflicts],
        "regularization": [_fit_record(fit) for fit in solution.fits],
    }
    if solution.best and _differs_from_score(solution.best):
        record["objective"] = solution.objective
    return record | ({"variables": dict(solution.variables)} if solution.variables else {})


def point_figures(path: TradeOff) -> list[Record]:
    return [
        {"max_conditions": point.max_conditions or "any", "status": point.status}
        | ({"co_score": point.co_score, "lambdas": point.lambdas} if path.over == "floor" else {})
        | (subgroup_row(point.subgroup) if point.subgroup else {})
        for point in path.points
    ]


def path_record(path: TradeOff) -> Record:
    subgroups = [point.subgroup for point in path.points if point.subgroup]
    return about(path.problem, path.status, path.seconds, subgroups) | {
        "over": path.over,
        "complete": path.complete,
        "co_outcome": path.co_outcome,
        "points": point_figures(path),
        "subgroups": [subgroup_record(subgroup) for subgroup in subgroups],
    }


def _test_record(test: PermutationTest | HoldoutTest) -> Record:
    if isinstance(test, PermutationTest):
        record = {"method": "permutation", "null": test.null} | asdict(test)
        return record | {"hypothesis": test.hypothesis.hypothesis}
    held = [
        {name: getattr(own, name) for name in ("rows", "size", "quantity", "adjusted")}
        | {"estimate": asdict(own.estimate), "figures": figures_record(own.figures)}
        for own in test.subgroups
    ]
    return {"method": "holdout", "rows": test.rows, "subgroups": held}


def verdict_record(verdict: "Verdict") -> Record:
    record = solution_record(verdict.solution) | about(
        verdict.problem, verdict.status, verdict.seconds, verdict.solution.subgroups
    )
    record |= {"p_value": verdict.p_value, "test": _test_record(verdict.test)}
    if (stable := verdict.stability) is not None:
        record["stability"] = {
            "samples": stable.samples,
            "columns": stable.columns.to_dict(),
            "rows": stable.rows.tolist(),
        }
    return record


def comparison_record(comparison: "Comparison") -> Record:
    smallest = comparison.smallest
    found = comparison.solution.subgroups
    return (
        solution_record(comparison.solution)
        | about(comparison.problem, comparison.status, comparison.seconds, found)
        | {
            "empirical_risk": comparison.empirical_risk,
            "test_risk": comparison.test_risk,
            "attempts": comparison.classifier.attempts,
            "predictors": [asdict(entry) for entry in comparison.entries],
            "rule_set": {
                name: getattr(comparison.rules, name)
                for name in ("status", "description", "loss", "bound", "budget")
            },
            "smallest_subset": [str(smallest.hypothesis(place)) for place in range(len(smallest))],
            "curve": {
                "empirical_risk": comparison.empirical_curve,
                "test_risk": comparison.test_curve,
            },
        }
    )


def inspection_record(inspection: Inspection) -> Record:
    return {
        "format": FIRST_FORMAT,
        "rows": inspection.context.rows,
        "dropped_rows": inspection.dropped,
        "conditions": inspection.context.conditions,
        "concepts": inspection.concepts,
        "columns": [asdict(column) for column in inspection.columns],
        "notes": data_notes(inspection.cast),
    }


def application_record(application: Application) -> Record:
    names = ("description", "size", "score", "inside", "outside", "effects")

    def record(coverage: Coverage) -> Record:
        covered = (np.flatnonzero(coverage.rows) + 1).tolist()
        return {name: getattr(coverage, name) for name in names} | {"covered": covered}

    whole = application.whole
    return {
        "format": FIRST_FORMAT,
        "rows": len(application.source.frame),
        "notes": application.notes,
        "subgroups": [record(subgroup) for subgroup in application.subgroups],
    } | ({"rule_set": record(whole) | (asdict(whole.hits) if whole.hits else {})} if whole else {})
