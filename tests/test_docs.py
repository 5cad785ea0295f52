"""Every block in the README and the docs runs as printed, and so do the scripts and --help's
examples.

A `toml` block is saved under the name in its first line. The lines of a `text` block must appear in
the output of the block before it. The README's set-up commands need the network: .ci/run runs them.
"""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from places import INSTANCES, ROOT

from abduce.cli.arguments import COMMANDS
from abduce.options.groups import DECLARED

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    for folder in ("instances", "models"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def python(*words):
    done = subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def shell(line, run):
    program, *words = shlex.split(line.rpartition("&& .venv/bin/")[2])
    if program == "abduce":
        status, out, err = run(*words)
        assert status == 0, err
        return out
    assert program in ("python", "pytest")
    return python(*words) if program == "python" else ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, clone, run, capsys):
    text, names, output = page.read_text(encoding="utf-8"), {}, ""
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "toml":
            (clone / code.split()[1]).write_text(code)
        elif language == "python":
            exec(code, names)
            output = capsys.readouterr().out
        elif language == "sh":
            output = "".join(shell(line, run) for line in code.splitlines())
        else:
            assert language == "text"
            assert [line for line in code.splitlines() if line not in output] == []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", text):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(
                r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE
            )
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_has_every_option():
    text = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    for name, option in DECLARED.items():
        assert re.search(rf"`{option.flag}[ `].* {re.escape(option.help)} \|", text), name


def test_the_examples_in_help(clone, run):
    shutil.copy(INSTANCES / "anes1996.csv", "survey.csv")
    (clone / "survey.toml").write_text(
        (INSTANCES / "anes1996.toml").read_text().replace("anes1996", "survey")
    )
    shell("abduce solve survey.toml --output result.json", run)
    for name, command in COMMANDS.items():
        for example in command.examples:
            shell(f"abduce {name} {example}", run)


@pytest.mark.parametrize(
    ("script", "words", "shown"),
    [
        (
            "benchmark",
            "instances --only groups --run optima highs hard warm-starts chain baseline",
            "proven",
        ),
        ("benchmark_survey", "instances/groups.toml --run no-signal", "optimal"),
        ("benchmark_scale", "--rows 2000 --run threads weights", "case weights"),
        ("study_regularization", "rasch-holds --sizes 50 --samples 2", "±"),
        ("study_tests", "--data-sets 2", "hold-out, trial"),
        ("study_defaults", "--samples 1 --run expected", "covered"),
        ("study_targets", "--only ranks --rows 300 --null-rows 100 --runs 1 --nulls 1", "ranks"),
        ("benchmark_rules", "instances --only groups --budget 2", "1 are proven"),
        ("study_theory", "--trials 200", "Theorem 1"),
    ],
)
def test_scripts(script, words, shown, clone):
    assert shown in python(ROOT / "scripts" / f"{script}.py", *words.split())


def test_the_peers_get_the_table_that_abduce_solves(tmp_path):
    code = f"""
import sys
from pathlib import Path
import numpy as np
sys.path.insert(0, {str(ROOT / "scripts")!r})
from benchmark_peers import start_race
race = start_race(Path({str(ROOT / "instances" / "anes1996.toml")!r}), {str(tmp_path)!r}, 1)
table = np.load(race.table)
print(table["codes"].shape == (len(table["y"]), len(table["ordered"])), *np.unique(table["y"]))
"""
    assert python("-c", code).split() == ["True", "0.0", "1.0"]
