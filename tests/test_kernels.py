"""Kernels in a package of their own, which each test installs afresh."""

import os
import pty
import shutil
import subprocess
import sys

import pytest

import respell.kernels

MODULE = """
import numpy as np
from respell.kernels import inline_kernel, kernel

@inline_kernel
def less(value, amount):
    return value - amount

@kernel
def total(values):
    return less(values[0], values[1]) + less(values[1], 1)

print(total(np.array([3, 5], np.uint8)), sum(total.stats.cache_hits.values()))
"""
CALLER = """
import numba
import numpy as np
from respell.kernels import kernel
from respell.toy import total

@kernel
def repeated(values):
    return np.full(2, total(values))

values = np.array([3, 5], np.uint8)
print(repeated(values), numba.njit(lambda values: repeated(values).sum())(values))
"""
FLOATS = """
import numpy as np
from respell.toy import total

print(total(np.array([3.5, 5])))
"""


@pytest.fixture
def run(tmp_path):
    """Run the module from an install in whose folder nothing can be cached, even by root."""
    package = tmp_path / "respell"
    package.mkdir()
    shutil.copy(respell.kernels.__file__, package)
    files = {"__init__.py": "", "__pycache__": "", "toy.py": MODULE, "caller.py": CALLER}
    for name, text in files.items():
        (package / name).write_text(text)

    def run(home, stderr=subprocess.PIPE, module="toy"):
        env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        env |= {"PYTHONPATH": str(tmp_path), "HOME": str(home), "XDG_CACHE_HOME": str(home)}
        command = [sys.executable, "-c", f"import respell.{module}"]
        return subprocess.run(
            command, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True, check=True
        )

    return run


def test_a_read_only_install_compiles_once_and_tells_a_terminal(run, tmp_path):
    screen, terminal = pty.openpty()
    assert run(tmp_path / "home", terminal).stdout == "2 0\n"
    assert b"Compiling for this machine" in os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    again = run(tmp_path / "home")
    assert (again.stdout, again.stderr) == ("2 1\n", "")


def test_with_nowhere_to_cache_it_works_and_says_what_to_set(run, tmp_path):
    (tmp_path / "file").touch()
    done = run(tmp_path / "file/home")
    assert done.stdout == "2 0\n"
    assert done.stderr.count("NUMBA_CACHE_DIR") == 1
    assert "Compiling" not in done.stderr


def test_a_cached_kernel_can_be_compiled_into_ours_and_into_other_code(run, tmp_path):
    run(tmp_path / "home")
    for _ in ("compiled", "cached"):
        assert run(tmp_path / "home", module="caller").stdout == "2 1\n[2 2] 4\n"


def test_a_change_in_how_kernels_are_compiled_compiles_them_again(run, tmp_path):
    run(tmp_path / "home")
    with (tmp_path / "respell/kernels.py").open("a") as file:
        file.write("_OPTIONS['boundscheck'] = True\n")
    assert run(tmp_path / "home").stdout == "2 0\n"


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_written_again(run, tmp_path, pattern):
    run(tmp_path / "home")
    (file,) = (tmp_path / "home").rglob(pattern)
    file.write_bytes(file.read_bytes()[:40])
    assert [run(tmp_path / "home").stdout for _ in range(2)] == ["2 0\n", "2 1\n"]


def test_code_that_a_rival_run_saved_for_other_types_is_not_used(run, tmp_path):
    (tmp_path / "respell/floats.py").write_text(FLOATS)
    expected = run(tmp_path / "home", module="floats").stdout
    one, other = (tmp_path / "home").rglob("*.nbc")
    contents = one.read_bytes(), other.read_bytes()
    other.write_bytes(contents[0]), one.write_bytes(contents[1])
    assert run(tmp_path / "home", module="floats").stdout == expected == "2 0\n2.5\n"
