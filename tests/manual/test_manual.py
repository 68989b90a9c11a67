"""The manual's examples run as they are written, and its links and options exist."""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pages
import pytest
import stages

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["AOMATMUL_PREFIX"])
ALL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These have tests of their own: tests/python, and `make install-check`.
ELSEWHERE = {"python.md", "tutorial.md", "install.md", "c-library.md"}
WITH_EXAMPLES = [p for p in ALL if p.name not in ELSEWHERE and pages.steps(p.read_text())]
SOCKETS = re.compile(r"/tmp/aomatmul\.sock|/run/aomatmul/control\.sock")


def name_of(page):
    return page.name


@pytest.fixture
def folder():
    # Short, for the socket's sake.
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def environment(folder):
    return os.environ | {
        "PATH": f"{BUILD / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": f"{Path(__file__).parent}:{os.environ.get('PYTHONPATH', '')}",
        "AOMATMUL_SOCKET": str(folder / "socket"),
        "MILK_SHM_DIR": str(folder),
        "TMPDIR": str(folder),
        "CC": os.environ.get("CC", "cc"),
        "INCLUDE": str(ROOT / "include"),
        "LIB": str(BUILD / "lib"),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }


def run(script, folder):
    """No example may reach the host's own daemon."""
    socket = str(folder / "socket")
    shutil.copytree(ROOT / "conf", folder / "conf")
    for conf in (folder / "conf").glob("*.conf"):
        conf.write_text(SOCKETS.sub(socket, conf.read_text()))
    ending = "trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\nset -x\n"
    script = SOCKETS.sub(socket, pages.PROLOGUE + ending + script)
    with subprocess.Popen(
        ["bash", "-c", script],
        cwd=folder,
        env=environment(folder),
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            return shell.wait(timeout=500)
        finally:
            if shell.poll() is None:
                os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
def test_the_examples_run(page, folder):
    script = pages.steps(page.read_text())
    if re.search("mpirun|rank1:", script) and not (BUILD / "lib/libaomatmul-mpi.so").exists():
        pytest.skip("this build has no MPI module")
    stages.make_files(folder)
    if page.name == "fringe-files.md":
        (folder / "sky.fits").unlink()
    with stages.bench(folder):
        whole = stages.BEFORE.get(page.name, "") + script + stages.AFTER.get(page.name, "")
        assert run(whole, folder) == 0


@pytest.mark.parametrize(
    "example",
    [
        "```sh\naomatmul-recon invert absent.fits -o cm.fits\ntrue\n```",
        "```c\nint main(void) { return 1; }\n```",
        "```python\nprint(1)\n```\n```output\n2\n```",
    ],
)
def test_a_wrong_example_would_be_noticed(example, folder):
    assert run(pages.steps(example), folder) != 0


@functools.cache
def help_of(program, command):
    asked = [[], [command]] if command.isalpha() else [[]]
    return "".join(
        subprocess.run(
            [BUILD / "bin" / program, *words, "--help"], capture_output=True, text=True
        ).stdout
        for words in asked
    )


@pytest.mark.parametrize("page", ALL, ids=name_of)
def test_the_options_exist(page):
    unknown = [
        (program, option)
        for program, *words in pages.commands(page.read_text())
        for option in re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", " ".join(words))
        if not re.search(option + r"(?![\w-])", help_of(program, words[0]))
    ]
    assert unknown == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", pages.FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", ALL, ids=name_of)
def test_the_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", pages.FENCE.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = ALL[0].read_text()
    assert [page.name for page in ALL[1:] if f"(docs/{page.name})" not in readme] == []
