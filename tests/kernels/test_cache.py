"""The compiled cache, on a toy package whose kernel draws on three other files."""

import errno
import importlib
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from abduce.kernels import ahead
from abduce.kernels.fingerprint import fingerprint
from abduce.solvers.search import explorer

TOY = {
    "constants": "SCALE = 2\nUNUSED = 0\n",
    "pairs": "from collections import namedtuple\nPair = namedtuple('Pair', 'left right')\n",
    "steps": "from abduce.kernels.jit import step\nfrom toy.constants import SCALE\n"
    "@step\ndef scaled(x):\n    return SCALE * x\n",
    "main": "from abduce.kernels.jit import kernel\nfrom toy import steps\n"
    "@kernel\ndef run(pair):\n    return steps.scaled(pair.left) + 1\n",
}


class Toy:
    def __init__(self, root):
        self.root, self.beside = root, root / "toy" / "__pycache__"
        self.beside.parent.mkdir()
        for name, text in TOY.items():
            (root / "toy" / f"{name}.py").write_text(text)

    def edit(self, name, old, new):
        (self.root / "toy" / f"{name}.py").write_text(TOY[name].replace(old, new))

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]

    def run(self):
        """The result as in a new process, and whether numba had to compile."""
        self.forget()
        run = importlib.import_module("toy.main").run
        return run(importlib.import_module("toy.pairs").Pair(10, 20)), bool(run.stats.cache_misses)

    def files(self):
        return list(self.root.rglob("*.nbc*"))


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Neither the home folder nor the temporary one can be written, even by root."""
    (tmp_path / "blocked").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "blocked"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "blocked"))
    for name in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.syspath_prepend(tmp_path)
    toy = Toy(tmp_path)
    yield toy
    toy.forget()


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("main", "+ 1", "+ 5"), (25, True)),
        (("steps", "SCALE * x", "SCALE + x"), (13, True)),
        (("constants", "SCALE = 2", "SCALE = 3"), (31, True)),
        (("pairs", "left right", "right left"), (41, True)),
        (("constants", "UNUSED = 0", "UNUSED = 1"), (21, False)),
        (("steps", "@step", "# A comment.\n@step"), (21, False)),
    ],
)
def test_a_kernel_is_compiled_again_exactly_when_an_edit_bears_on_it(toy, edit, expected):
    assert toy.run() == (21, True)
    toy.edit(*edit)
    assert toy.run() == expected
    assert toy.run() == (expected[0], False)
    assert len(toy.files()) == 1


def test_the_search_has_one_fingerprint_in_every_process():
    code = (
        "from abduce.kernels.fingerprint import fingerprint\n"
        "from abduce.solvers.search.tree import explore\n"
        "print(fingerprint(explore).hex())"
    )
    other = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert other.strip() == fingerprint(explorer.explore).hex()


def test_a_damaged_file_is_compiled_again(toy):
    toy.run()
    [file] = toy.files()
    file.write_bytes(file.read_bytes()[:-100])
    assert [toy.run(), toy.run()] == [(21, True), (21, False)]


def test_with_nowhere_to_write_a_kernel_still_runs(toy):
    toy.beside.touch()
    assert [toy.run(), toy.run()] == [(21, True), (21, True)]


def fail_writes(monkeypatch, number):
    def write_half(path, content):
        with open(path, "wb") as file:
            file.write(content[: len(content) // 2])
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(Path, "write_bytes", write_half)


def test_a_read_only_install_uses_the_cache_that_it_came_with(toy, monkeypatch):
    toy.run()
    fail_writes(monkeypatch, errno.EROFS)
    assert toy.run() == (21, False)


def test_a_full_disk_costs_only_the_cache(toy, monkeypatch):
    fail_writes(monkeypatch, errno.ENOSPC)
    assert toy.run() == (21, True)
    assert toy.files() == []


@pytest.mark.parametrize("place", ["home", "temporary"])
def test_a_fallback_folder_is_used_only_while_it_is_private(toy, place, monkeypatch):
    toy.beside.touch()
    if place == "home":
        monkeypatch.setenv("HOME", str(toy.root))
    else:
        monkeypatch.setattr(tempfile, "tempdir", str(toy.root))
    assert [toy.run(), toy.run()] == [(21, True), (21, False)]
    [file] = toy.files()
    folder = file.parent.parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    folder.chmod(0o777)
    assert toy.run() == (21, True)
    file.unlink()
    toy.run()
    assert toy.files() == []


def test_a_fallback_folder_of_another_user_is_not_read(toy, monkeypatch):
    toy.beside.touch()
    monkeypatch.setenv("HOME", str(toy.root))
    toy.run()
    monkeypatch.setattr(os, "getuid", lambda: toy.root.stat().st_uid + 1)
    assert toy.run() == (21, True)


def test_the_folder_that_the_user_chose_comes_first(toy, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(toy.root / "chosen"))
    assert [toy.run(), toy.run()] == [(21, True), (21, False)]
    assert [file.parent.parent.name for file in toy.files()] == ["chosen"]


@pytest.mark.parametrize("python_starts", [True, False])
def test_a_child_process_compiles_the_short_kernels_if_it_can(toy, python_starts, monkeypatch):
    (toy.root / "toy" / "both.py").write_text(
        "from abduce.kernels.jit import kernel\n"
        "@kernel\ndef short(x: int) -> int:\n    return x + 1\n"
        "@kernel\ndef other(x: float) -> float:\n    return x / 2\n"
        "@kernel\ndef long(x: int) -> int:\n    return 2 * x\n"
    )
    both = importlib.import_module("toy.both")
    monkeypatch.setattr(ahead, "KERNELS", [both.short, both.other, both.long])
    monkeypatch.setattr(ahead, "LONGEST", [both.long])
    monkeypatch.setattr(ahead, "cores", lambda: 2)
    if not python_starts:
        monkeypatch.setattr(sys, "executable", str(toy.root / "absent"))
    assert both.long(both.short(2)) == 6
    assert both.other(1.0) == 0.5
    assert both.long.stats.cache_misses
    for kernel in (both.short, both.other):
        assert bool(kernel.stats.cache_misses) != python_starts
