"""The integer program itself: as a Pyomo or PuLP model to extend, or as a file."""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abduce.api.data import Data, inspected, opened
from abduce.api.solving import Result, configured
from abduce.arrays import Floats
from abduce.data.readers.contexts import cxt_lines
from abduce.discovery.expectation import Forecast
from abduce.discovery.prepare import Fit
from abduce.discovery.pricing import price_of
from abduce.discovery.solve import fit
from abduce.discovery.subgroups import factor_of, refuse_if_blurred
from abduce.errors import InputError
from abduce.fca.cross import cross_table
from abduce.files.saved import condition_record, format_of
from abduce.files.writing import check_output, whole_file
from abduce.kernels.clock import now
from abduce.keywords import refuse_unused
from abduce.problem.expressions import Expression
from abduce.problem.linear import LinearProblem
from abduce.problem.problem import Problem
from abduce.problem.solution import Subgroup
from abduce.report.progress import Shows
from abduce.report.records import plain_data
from abduce.solvers.priced import Found, best_priced, exceeding, valued
from abduce.solvers.program.extension import solve_extended
from abduce.solvers.program.views import Whole


def _whole(problem: Problem) -> tuple[Fit, Whole]:
    problem, running = configured("export", problem, False, {})
    if problem.lists_several or problem.quality.curved:
        raise InputError(
            "One integer program has one linear objective: leave out --top, --direction both, "
            "--each-class and any curved --quality."
        )
    with running as control:
        fitted = fit(problem, control)
    return fitted, Whole(fitted.problem, fitted.linear, price_of(fitted.problem, fitted.linear))


class View:
    """A problem's program as a `model` of a modelling library. Add to it, then `solve`.

    x[k]        1 if the description has `conditions[k]`, or a tighter condition on the same side
    s[i]        1 if the row labelled `rows[i]` is in the subgroup
    uses[name]  1 if the description has a condition on that column
    """

    def __init__(self, problem: Problem, library: Any, closure: bool) -> None:
        self.problem = problem
        self._fit, self._whole = _whole(problem)
        self._library = library(self._whole, closure)
        self.model: Any = self._library.model
        variables, counts = self._library.variables, self._whole.counts
        self.x: list[Any] = variables[: counts["x"]]
        self.s: list[Any] = variables[counts["x"] :][: counts["s"]]
        self.uses: dict[str, Any] = {
            n: self._library.express(u) for n, u in self._whole.uses.items()
        }

    @property
    def conditions(self) -> list[str]:
        return [str(condition) for condition in self._whole.conditions]

    @property
    def rows(self) -> "pd.Index[Any]":
        return self.problem.table.index

    def expression(self, expression: Expression) -> Any:
        """An abduce expression, such as `abduce.size()`, in the model's variables."""
        return self._library.express(self._whole.express(expression))

    def solve(self, *, progress: Shows = False, **options: Any) -> Result:
        """Solve with all that was added, and set the model's variables. Keywords are solver
        options.
        """
        problem, running = configured("View.solve", self.problem, progress, options)
        library, whole, started = self._library, self._whole, now()
        extension, own = whole.extension(library.added_rows(), library.variables, library.declare)
        factor, completed = factor_of(whole.problem), dict[bytes, Floats]()

        def solve(linear: LinearProblem, above: Fraction | None) -> Found:
            levelled = linear
            if above is not None:
                levelled = linear.subject_to(linear.reaching(exceeding(linear, above, factor)))
            answer, values = solve_extended(levelled, extension, control)
            if answer.best is not None and values is not None:
                completed[answer.best.levels.tobytes()] = values
            return valued(linear, answer, factor)

        with running as control:
            found = best_priced(whole.linear, whole.price, solve, control)
        answer, objective, bound = found.answer, float(found.value), float(found.bound)
        result = Result(problem, answer.status, answer.route, (), None if answer.proven else bound)
        if answer.best is not None:
            levels = answer.best.levels
            refuse_if_blurred(whole.linear, whole.problem.binding.cases, levels)
            values = completed[levels.tobytes()]
            solution = np.append(whole.program.point(levels), values).tolist()
            for variable, value in zip((*library.variables, *own), solution, strict=True):
                library.assign(variable, value)
            proven = answer.status == "optimal" and answer.shortest
            subgroup = Subgroup(
                whole.problem,
                levels,
                levels,
                objective,
                bound,
                answer.status,
                proven,
                float(whole.price),
                forecast=Forecast(self.problem.varied(regularize="none")),
            )
            named = {
                variable.name: value for variable, value in zip(own, values.tolist(), strict=True)
            }
            result = replace(result, subgroups=(subgroup,), bound=bound, variables=named)
        return replace(
            result,
            fits=(self._fit,),
            extended=True,
            seconds=now() - started,
        )


def to_pyomo(problem: Problem, *, closure: bool = True) -> View:
    """The program in Pyomo. `closure=False` leaves its own rows out: `solve` does not need them."""
    from abduce.solvers.program.pyomo_view import PyomoModel

    return View(problem, PyomoModel, closure)


def to_pulp(problem: Problem, *, closure: bool = True) -> View:
    """The program in PuLP. `closure=False` leaves its own rows out: `solve` does not need them."""
    from abduce.solvers.program.pulp_view import PulpModel

    return View(problem, PulpModel, closure)


def export(data: Data, path: str | Path, **options: Any) -> list[Path]:
    """Write a problem's program (.mps, .lp) with a map of its names, or a scaled context (.cxt).

    Returns the files written.
    """
    path = Path(path)
    if path.suffix.lower() == ".cxt":
        scaled = inspected("export", data, options)
        crosses = cross_table(scaled.context, scaled.table)
        with (
            whole_file(path, scaled.table.source.files, ".cxt") as draft,
            draft.open("w", encoding="utf-8") as file,
        ):
            file.writelines(f"{line}\n" for line in cxt_lines(crosses))
        return [path]
    if path.suffix.lower() not in (".mps", ".lp"):
        raise InputError(f"{path} must end in .mps, .lp or .cxt.")
    refuse_unused(options, "export", reads_file=True)
    if isinstance(data, Problem):
        problem = data.with_options(**options)
    else:
        problem = Problem.of(*opened(data, options))
    inputs, beside = problem.table.source.files, path.with_name(path.name + ".json")
    check_output(path, inputs, path.suffix.lower())
    check_output(beside, inputs, ".json")
    whole = _whole(problem)[1]
    names = {
        "format": format_of(problem.options, whole.conditions),
        "conditions": {
            f"x_{k}": {"text": str(c)} | condition_record(c) for k, c in enumerate(whole.conditions)
        },
        "rows": {f"s_{i}": str(label) for i, label in enumerate(problem.table.index)},
    }
    with whole_file(path, inputs, path.suffix.lower()) as program:
        whole.write(str(program))
        with whole_file(beside, inputs, ".json") as legend:
            legend.write_text(json.dumps(plain_data(names), indent=1), encoding="utf-8")
    return [path, beside]
