"""Full disks, closed pipes, forks and Ctrl-C."""

import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from places import INSTANCES

import abduce

GROUPS = INSTANCES / "groups.toml"


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(
    params=[
        "export p.lp",
        "export p.mps",
        "export p.cxt",
        "solve --output r.json",
        "solve --report r.html",
        "test --output r.json",
        "path --over length --output r.json",
        "apply --output marked.csv",
    ]
)
def writing(request, tmp_path_factory):
    """A command up to its output, and a name for that."""
    command, *options, name = request.param.split()
    if command != "apply":
        return [command, GROUPS, *options], name
    saved = tmp_path_factory.mktemp("saved") / "result.json"
    abduce.solve(abduce.read(GROUPS)).save(saved)
    return [command, saved, INSTANCES / "groups.csv", *options], name


def test_a_full_disk_leaves_the_old_file_and_no_new_one(writing, run, tmp_path):
    words, name = writing
    assert run(*words, tmp_path / name)[0] == 0
    whole = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for output in (tmp_path / name, tmp_path / f"new_{name}"):
        with files_of_at_most(len(whole[tmp_path / name]) * 2 // 3):
            status, _, err = run(*words, output)
        assert (status, err.count("\n")) == (2, 1)
        assert f"Cannot write {output}: " in err
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == whole


@pytest.mark.parametrize("fault", ["name too long", "Permission denied"])
def test_an_unwritable_output_is_refused_first(writing, fault, run, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    words, name = writing
    if fault == "Permission denied":
        # Permissions themselves would not stop a test that runs as root.
        monkeypatch.setattr("tempfile.mkdtemp", refuse)
    status, out, err = run(*words, tmp_path / ("n" * 300 * ("long" in fault) + name))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert fault in err


@pytest.mark.parametrize("words", [["solve", GROUPS], ["inspect", GROUPS, "--json"], ["--help"]])
def test_standard_output_on_a_full_disk(words, run, tmp_path, monkeypatch):
    with open(tmp_path / "out", "w") as out, monkeypatch.context() as patch, files_of_at_most(10):
        patch.setattr(sys, "stdout", out)
        status, _, err = run(*words)
    assert (status, err) == (2, "abduce: Cannot write to standard output: File too large.\n")


def python(code, **streams):
    streams = streams or {"capture_output": True, "text": True}
    return subprocess.run([sys.executable, "-c", code], check=False, timeout=300, **streams)


def test_a_closed_pipe_costs_neither_the_file_nor_the_status(noise, tmp_path):
    noise[:400].to_csv(tmp_path / "noise.csv", index=False)
    words = f"solve {tmp_path}/noise.csv --target y --max-conditions 5 --time-limit 0.5".split()
    reader, writer = os.pipe()
    os.close(reader)
    code = f"""
from abduce.cli.main import main
from abduce.report import progress
progress._QUIET_SECONDS = 0
raise SystemExit(main({[*words, "--output", str(tmp_path / "r.json")]}))
"""
    status = python(code, stdout=writer, stderr=writer).returncode
    os.close(writer)
    assert (status, json.loads((tmp_path / "r.json").read_text())["status"]) == (4, "time_limit")


def test_without_any_streams(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("abduce.report.progress._QUIET_SECONDS", 0)
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        assert run("test", GROUPS)[0] == 0
        assert run("solve", GROUPS, "--ivanov", "z=0.9")[0] == 3


def test_a_forked_pool_solves_after_its_parent_did():
    code = f"""
import multiprocessing, abduce, highspy
problem = abduce.read({str(INSTANCES / "anes1996.toml")!r})
def score(solver):
    return abduce.solve(problem, solver=solver, threads=2).score
expected = score("auto"), score("highs")
for _ in range(2):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(tuple(pool.map_async(score, ["auto", "highs"]).get(60)) == expected)
    # The second time, the caller's own use of HiGHS has left threads behind.
    highspy.Highs.resetThreadScheduler(True)
    own = highspy.Highs()
    own.silent(), own.setOptionValue("threads", 3), own.addBinary(), own.run()
print(score("auto") == expected[0])
"""
    done = python(code)
    assert done.stdout.split() == ["True"] * 3, done.stderr


@pytest.mark.parametrize("presses", [1, 2])
def test_a_solve_after_ctrl_c_in_highs(presses, noise):
    def press(task, *_):
        for _ in range(presses * (task == "HiGHS") * (not pressed)):
            pressed.append(task)
            signal.raise_signal(signal.SIGINT)

    pressed, small = [], noise.iloc[:60, -5:]
    problem = abduce.Problem.from_table(small, target="y", bins=4, presolve=False)
    if presses == 1:
        assert abduce.solve(problem, progress=press).status == "interrupted"
    else:
        with pytest.raises(KeyboardInterrupt):
            abduce.solve(problem, progress=press)
    assert abduce.solve(problem).status == "optimal"
    assert abduce.solve(abduce.read(GROUPS), presolve=False).status == "optimal"
