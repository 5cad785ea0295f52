import json
import signal
import subprocess
import sys

import pytest
from places import INSTANCES

from abduce.cli.arguments import COMMANDS

GROUPS, XOR = INSTANCES / "groups.toml", INSTANCES / "xor.csv"


def test_the_json_contract(run):
    status, out, err = run("solve", GROUPS, "--json")
    record = json.loads(out)
    assert (status, err) == (0, "")
    expected = {
        "format": 1,
        "status": "optimal",
        "solver": "search",
        "score": 0.1,
        "bound": 0.1,
        "rows": 20,
        "max_conditions": 4,
    }
    assert expected.items() <= record.items()
    assert set(record["seconds"]) == {"read", "scale", "solve"}
    assert record["program"] == {"rows": 2, "conditions": 1}
    [subgroup] = record["subgroups"]
    assert {
        "description": "group == b",
        "size": 5,
        "co_outcomes": {"z": 0.1},
    }.items() <= subgroup.items()
    assert {"column": "group", "op": "==", "value": "b"}.items() <= subgroup["conditions"][
        0
    ].items()
    assert "p_value" in json.loads(run("test", GROUPS, "--json")[1])
    assert {"empirical_risk", "test_risk"} <= set(
        json.loads(run("baseline", GROUPS, "--json", "--attempts", 99)[1])
    )


def test_the_text_result(run):
    words = " ".join(run("solve", GROUPS)[1].split())
    for part in (
        "group == b rows 5 of 20 (25.0%)",
        "inside 60.0%",
        "outside 46.7%",
        "WRAcc 0.0250",
        "lift 1.20",
        "z 0.1000",
    ):
        assert part in words
    assert "without it group == b 0.1000" in words
    assert (
        "no description of at most 4 conditions, at every threshold, that meets the constraints"
        in words
    )


def test_options_override_the_file(run):
    assert "group == c" in run("solve", GROUPS, "--ivanov", "z=0.3")[1]
    assert "HiGHS closed the bound, on a program of 4 rows and 4 conditions" in " ".join(
        run("solve", GROUPS, "--no-presolve")[1].split()
    )


def test_exit_status_of_an_infeasible_problem(run):
    status, out, _ = run("solve", GROUPS, "--ivanov", "z=0.9")
    assert status == 3
    assert "at most 4 conditions" in out
    assert "at most 0.5" in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["solve", XOR], "--target"),
        (["solve", XOR, "--target", "why"], "no column 'why'"),
        (["solve", XOR, "--target", "y", "--positive", "2"], "no value '2'"),
        (["solve", XOR, "--target", "y", "--min-size", "0.5"], "min-size must be"),
        (["solve", XOR, "--target", "y", "--time-limit", "nan"], "time-limit must be"),
        (["solve", XOR, "--target", "y", "--ivanov", "x1"], "COL=FLOOR"),
        (["solve", XOR, "--target", "y", "--weights", "y"], "cannot be both"),
        (["solve", XOR, "--target", "y", "--rasch"], "need co-outcomes"),
        (["solve", XOR, "--traget", "y"], "Did you mean '--target'"),
        (["solve", GROUPS, "--holdout", "0.5"], "does not take"),
        (["solve", GROUPS, "--report", "absent/page.html"], "no folder absent"),
        (["solve", GROUPS, "--output", "result.csv"], "End its name in .json"),
        (["solve", GROUPS, "--constraint", "group == a"], "--require"),
        (["solve", INSTANCES], "Cannot read"),
        (["path", GROUPS], "--over"),
        (["export", GROUPS, "program.txt"], "must end in"),
        (["apply", GROUPS, XOR], "not a result"),
        (["prove"], "invalid choice"),
    ],
)
def test_bad_input_gets_one_message(run, words, cause):
    status, out, err = run(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command, capsys, run):
    with pytest.raises(SystemExit):
        run(command, "--help")
    assert f"examples:\n  abduce {command} " in capsys.readouterr().out


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from abduce.cli.arguments import parser; import abduce.cli.main; "
        "parser().format_help(); print(*sys.modules)"
    )
    loaded = set(python(code).stdout.split())
    assert "argparse" in loaded
    assert not {"numpy", "pandas", "numba"} & loaded


def test_without_extras_the_main_job_runs_and_the_rest_say_what_to_install(tmp_path):
    code = f"""
import sys
for extra in ("matplotlib", "sklearn", "distributed", "pyreadstat", "python_calamine"):
    sys.modules[extra] = None
import abduce
from abduce.cli.main import main
groups = {str(GROUPS)!r}
for words in (["solve", groups], ["test", groups], ["path", groups, "--over", "floor"]):
    assert main(words) == 0
assert main(["solve", groups, "--report", {str(tmp_path / "r.html")!r}]) == 2
assert main(["test", groups, "--scheduler", "tcp://127.0.0.1:1", "--null", "joint"]) == 2
assert main(["inspect", "t.sav"]) == main(["inspect", "t.xlsx"]) == 2
abduce.SubgroupClassifier
"""
    errors = python(code).stderr
    for extra in ("report", "cluster", "stats", "excel", "sklearn"):
        assert f"pip install '.[{extra}]'" in errors


@pytest.mark.parametrize("solver", [[], ["--no-presolve", "--bins", "3"]])
def test_ctrl_c_prints_the_best_so_far(noise, solver, tmp_path):
    noise[:400].to_csv(tmp_path / "noise.csv", index=False)
    words = [
        "solve",
        tmp_path / "noise.csv",
        "--target",
        "y",
        "--max-conditions",
        "any",
        "--json",
        *solver,
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "abduce", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any("bound" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        record = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, record["status"]) == (4, "interrupted")
    assert 0 < record["score"] < record["bound"] <= 1


@pytest.mark.slow
def test_nothing_is_left_to_compile_after_compile():
    code = f"""
import importlib, pkgutil, sys
import abduce
from abduce.cli.main import main
assert main(["compile"]) == 0
compiled = [len(kernel.overloads) for kernel in abduce.kernels.ahead.KERNELS]
problem = abduce.read({str(INSTANCES / "anes1996.toml")!r})
abduce.solve(problem), abduce.solve(problem, sets=True), abduce.compare(problem, attempts=100)
assert compiled == [len(kernel.overloads) for kernel in abduce.kernels.ahead.KERNELS]
for module in pkgutil.walk_packages(abduce.__path__, "abduce."):
    if module.name.split(".")[1] not in ("__main__", "api", "report"):
        for name, kernel in vars(importlib.import_module(module.name)).items():
            if getattr(kernel, "targetoptions", {{}}).get("nogil"):
                print(name, len(kernel.overloads))
"""
    forms = dict(map(str.split, python(code).stdout.splitlines()))
    assert len(forms) > 10
    assert set(forms.values()) == {"1"}
