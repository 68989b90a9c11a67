"""Installing the package, and how it finds the library."""

import os
import platform
import shlex
import shutil
import subprocess
import sys

import pytest

import aomatmul
from support import PREFIX, ROOT, python

LIBRARY = "libaomatmul.so.0"
FIND = """
import aomatmul
from aomatmul._installation import find_program
try:
    assert aomatmul.Multiplier([[2, 3]])([1, 1]) == 5
    print(find_program("aomatmuld"))
except aomatmul.InstallationError as error:
    print(error)
"""


def find(**changes):
    nowhere = {"AOMATMUL_PREFIX": None, "PATH": os.getcwd(), "LD_LIBRARY_PATH": None}
    return python(FIND, **nowhere | changes)


def install_into(prefix, lib="lib"):
    for source, folder in ((f"lib/{LIBRARY}", lib), ("bin/aomatmuld", "bin")):
        (prefix / folder).mkdir(parents=True)
        shutil.copy(PREFIX / source, prefix / folder)
    return str(prefix / "bin/aomatmuld")


@pytest.mark.parametrize("lib", ["lib", f"lib/{platform.machine()}-linux-gnu"])
def test_the_three_ways_to_find_it(tmp_path, lib):
    prefix = tmp_path / "usr"
    program = install_into(prefix, lib)
    assert find(AOMATMUL_PREFIX=prefix, PATH=PREFIX / "bin") == program
    assert find(PATH=prefix / "bin", LD_LIBRARY_PATH=PREFIX / "lib") == program
    assert find(LD_LIBRARY_PATH=prefix / lib) == program
    (tmp_path / "aomatmuld").symlink_to(program)
    assert find(PATH=tmp_path) == program


def test_a_wrong_prefix_is_not_passed_over(tmp_path):
    said = find(AOMATMUL_PREFIX=tmp_path, PATH=PREFIX / "bin")
    assert f"no lib/{LIBRARY}" in said and "make install" in said


def test_without_the_library_it_imports_and_says_what_to_do(tmp_path):
    # The loader stops at this, even on a host that has the real one.
    (tmp_path / LIBRARY).write_text("")
    said = find(LD_LIBRARY_PATH=tmp_path)
    assert "cannot load libaomatmul" in said and "make install" in said


@pytest.mark.parametrize(
    ("source", "version"),
    [('const char *aom_version(void) { return "9.9"; }', "9.9"), ("int other;", "unknown")],
)
def test_a_library_of_another_version_is_refused(tmp_path, source, version):
    (tmp_path / "lib").mkdir()
    compiler = [*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", "-xc", "-"]
    subprocess.run([*compiler, "-o", f"lib/{LIBRARY}"], input=source.encode(), check=True)
    said = find(AOMATMUL_PREFIX=tmp_path)
    assert f"has version {version}, but this Python package has {aomatmul.__version__}" in said


def test_a_program_of_another_version_or_none_is_refused(tmp_path):
    program = install_into(tmp_path)
    with open(program, "w") as file:
        file.write("#!/bin/sh\necho aomatmuld 9.9\n")
    assert f"{program} has version 9.9" in find(AOMATMUL_PREFIX=tmp_path)
    os.remove(program)
    assert "cannot find aomatmuld" in find(AOMATMUL_PREFIX=tmp_path, PATH=PREFIX / "bin")


def pip(command, *arguments):
    """Offline, with this environment's pinned setuptools."""
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    line = [sys.executable, "-m", "pip", command, *options, *arguments]
    subprocess.run(line, env=environment, check=True)


def from_a_wheel(clone):
    pip("wheel", "--wheel-dir", clone / "dist", clone / "tools/python")
    return clone / f"dist/aomatmul-{aomatmul.__version__}-py3-none-any.whl"


def from_git(clone):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    environment = {"PATH": os.environ["PATH"]}
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "The package"]):
        subprocess.run([*git, *words], env=environment, check=True)
    return f"git+{clone.as_uri()}#subdirectory=tools/python"


@pytest.mark.parametrize("source", [from_a_wheel, from_git])
def test_pip_installs_it(tmp_path, source):
    clone, site = tmp_path / "clone", tmp_path / "site"
    litter = shutil.ignore_patterns("build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT / "tools/python", clone / "tools/python", ignore=litter)
    shutil.copy(ROOT / ".gitignore", clone)
    pip("install", "--target", site, source(clone))
    shutil.rmtree(clone)
    assert (site / "aomatmul/py.typed").exists()
    script = """
import importlib.metadata, numpy, aomatmul
loop = {"name": "ho", "input": "wfs", "output": "dm", "matrix": numpy.ones((2, 3))}
with aomatmul.PrivateDaemon(loop) as daemon:
    print(aomatmul.__file__, importlib.metadata.version("aomatmul"), daemon.status()["version"])
"""
    version = aomatmul.__version__
    assert python(script, PYTHONPATH=site) == f"{site}/aomatmul/__init__.py {version} {version}"
