"""The textbook programs, the Pyomo and PuLP views, and exported files."""

import json
import runpy
from fractions import Fraction

import highspy
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
import textbook_pulp
import textbook_pyomo
from modelling import add_rows
from oracle import Described, optimum, random_case
from places import INSTANCES, ROOT

import abduce
from abduce.solvers.program import extension, presolve

OPTIMA = json.loads((INSTANCES / "optima.json").read_text())


@pytest.mark.parametrize("name", sorted(set(OPTIMA) - {"anes1996"}))
@pytest.mark.parametrize("textbook", [textbook_pyomo, textbook_pulp])
def test_textbook_programs_and_enumeration_agree(name, textbook):
    problem, [expected] = abduce.read(INSTANCES / f"{name}.toml"), OPTIMA[name]["optimum"].values()
    extents, crosses = {(True,) * problem.rows}, problem.cross_table().to_numpy()
    for _ in range(problem.max_conditions or crosses.shape[1]):
        extents |= {tuple(np.array(rows) & column) for rows in extents for column in crosses.T}
    floors = [
        (problem.weights(z), c.number - 1e-12)
        for z, c in problem.options.regularization.ivanov.items()
    ]
    least = 6 if name == "weighted" else 1
    scores = [
        problem.weights() @ s
        for s in extents
        if sum(s) >= least and all(w @ s >= c for w, c in floors)
    ]
    found = textbook.solve(problem)
    if expected == "infeasible":
        assert (found, scores) == (None, [])
    else:
        assert found[0] == pytest.approx(float(Fraction(expected))) == max(scores)


def add_variable(view, name, **kind):
    if isinstance(view.model, pyo.ConcreteModel):
        variable = pyo.Var(domain=pyo.Binary if kind else pyo.NonNegativeReals)
        view.model.add_component(name, variable)
        return variable
    return view.model.add_variable(name, 0, **kind)


@pytest.mark.parametrize("make", [abduce.to_pyomo, abduce.to_pulp])
@pytest.mark.parametrize("tried", [0, 5])
def test_a_users_own_variables_against_brute_force(make, tried, monkeypatch):
    monkeypatch.setattr(extension, "_TRIED_BINARIES", tried)
    monkeypatch.setattr(presolve, "FEW_CONDITIONS", 0)
    for seed in range(40):
        case = random_case(seed)
        view, z0 = make(case.problem(), closure=seed % 2 == 0), case.frame.z0.to_numpy()
        pick, excess = add_variable(view, "pick", cat="Binary"), add_variable(view, "excess")
        size, ones = view.expression(abduce.size()), view.expression(abduce.count("z0"))
        add_rows(
            view,
            size <= 2 + 50 * pick,
            ones >= 4 * pick,
            excess >= 2 * ones - size,
            excess + 2 * view.uses["x0"] + view.s[0] <= 3,
        )

        def allowed(d, z0=z0):
            size, ones = d.rows.sum(), z0 @ d.rows
            return (size <= 2 or ones >= 4) and max(0, 2 * ones - size) + 2 * d.uses("x0") + d.rows[
                0
            ] <= 3

        result = view.solve(presolve=seed % 5 > 0)
        case.check(result, [d for d in case.feasible if allowed(d)])
        assert not result.best or set(result.variables) == {"pick", "excess"}


@pytest.mark.parametrize("name", ["x_0", "s_1", "mine"])
def test_two_pulp_variables_of_one_name_are_refused(name):
    view = abduce.to_pulp(abduce.read(INSTANCES / "groups.toml"), closure=False)
    add_rows(view, add_variable(view, "mine") + add_variable(view, name) >= 7)
    with pytest.raises(abduce.InputError, match=f"named '{name}'"):
        view.solve()


def test_a_pyomo_view_is_a_whole_model_and_honours_fixed_variables():
    view = abduce.to_pyomo(abduce.read(INSTANCES / "groups.toml", ivanov=None))
    pyo.SolverFactory("highs").solve(view.model)
    assert view.model.objective() == pytest.approx(0.5)
    view.x[view.conditions.index("group == a")].fix(0)
    assert view.solve().best.description == "group == b"
    assert [view.rows[i] for i, s in enumerate(view.s) if s.value == 1] == [5, 6, 7, 8, 9]
    view.model.curved = pyo.Constraint(expr=view.s[0] * view.s[1] <= 0)
    with pytest.raises(abduce.InputError, match="curved is not linear"):
        view.solve()
    view.model.objective.expr = view.s[0]
    with pytest.raises(abduce.InputError, match="objective was changed"):
        view.solve()


def test_the_worked_examples():
    frame = pd.read_csv(INSTANCES / "anes1996.csv")
    results = {
        name: runpy.run_path(ROOT / "models" / f"{name}.py")["result"]
        for name in ("either_or", "fixed_charges", "balanced_ages")
    }
    assert {result.status for result in results.values()} == {"optimal"}
    problem = results["either_or"].problem
    sides = [
        abduce.solve(problem.subject_to(c), solver="search").score
        for c in ("mean(age) <= 40", "mean(tv_news_days) <= 2")
    ]
    assert results["either_or"].score == max(sides)
    bought, best = results["fixed_charges"].variables, results["fixed_charges"].best
    assert (
        best.size + 300 * bought["interview"] + 500 * bought["tax_records"] + 200 * bought["census"]
        <= 900
    )
    bands = pd.cut(frame.age, [0, 35, 55, 120])
    mix = bands[results["balanced_ages"].best.mask].value_counts(
        normalize=True
    ) - bands.value_counts(normalize=True)
    assert mix.abs().sum() <= 0.08


@pytest.mark.parametrize("ending", [".mps", ".lp"])
def test_exported_programs_have_the_same_optimum(ending, tmp_path):
    for seed in range(40):
        case, path = random_case(seed), tmp_path / f"program{ending}"
        abduce.export(case.problem().subject_to(abduce.uses("x0") + abduce.size() >= 3), path)
        solver = highspy.Highs()
        for option, value in {"output_flag": False, "mip_rel_gap": 0.0}.items():
            solver.setOptionValue(option, value)
        solver.readModel(str(path))
        solver.run()
        best = optimum(
            [d for d in case.feasible if d.uses("x0") + d.rows.sum() >= 3],
            lambda d, c=case: d.total(c.weights),
        )
        if best is None:
            assert solver.getModelStatus().name == "kInfeasible"
            continue
        assert solver.getObjectiveValue() == pytest.approx(float(best[0]), abs=1e-6)
        names = json.loads(path.with_name(path.name + ".json").read_text())["conditions"]
        values = dict(zip(solver.getLp().col_names_, solver.getSolution().col_value, strict=True))
        text = " and ".join(own["text"] for name, own in names.items() if values.get(name, 0) > 0.5)
        rows = case.problem().describe(text or "all rows").covers(case.frame).to_numpy()
        assert float(Described([], rows).total(case.weights)) == pytest.approx(
            float(best[0]), abs=1e-6
        )
