"""The examples of a Markdown page, as one shell script.

A fence says what its block is:

    sh            commands to run
    python        a program to run
    c             with a main function, a program to compile and run
    output        what the program before it must print
    FORMAT NAME   a file of that name

A block after `<!-- not run: WHY -->` is passed over, as is any other.
"""

import re
import shlex
from typing import NamedTuple

FENCE = re.compile(r"(?:<!-- not run: ([^\n]*) -->\n)?^```([^\n]*)\n(.*?)^```$", re.M | re.S)

# A reader sees a daemon's "is ready" before typing the next command.
PROLOGUE = """set -euo pipefail
await_daemon() { until aomatmul-ctl status >/dev/null 2>&1; do kill -0 $!; sleep 0.05; done; }
aomatmul-bench() { command aomatmul-bench "$@" --frames 20; }
"""
COMPILE = '"$CC" -Wall -Werror example.c -I"$INCLUDE" -L"$LIB" -Wl,-rpath,"$LIB" -laomatmul -lm'


class Block(NamedTuple):
    kind: str
    file: str
    text: str
    excuse: str


def blocks(page):
    for excuse, info, text in FENCE.findall(page):
        kind, _, file = info.partition(" ")
        yield Block(kind, file, text, excuse)


def written(name, text):
    return f"printf %s {shlex.quote(text)} >{name}\n"


def step(block):
    if block.excuse:
        return ""
    if block.file:
        return written(block.file, block.text)
    if block.kind == "sh":
        return re.sub(
            r"^((mpirun .*)?aomatmuld .*&.*)$", r"\1\nawait_daemon", block.text, flags=re.M
        )
    if block.kind == "python":
        return written("example.py", block.text) + "python3 example.py >printed\n"
    if block.kind == "c" and "int main(" in block.text:
        return written("example.c", block.text) + COMPILE + "\n./a.out >printed\n"
    if block.kind == "output":
        return written("expected", block.text) + "diff expected printed\n"
    return ""


def steps(page):
    return "".join(map(step, blocks(page)))


def commands(page):
    """Every command line of one of our programs, run or not, as its words."""
    lines = [line for block in blocks(page) for line in block.text.replace("\\\n", " ").split("\n")]
    lines += re.findall(r"^    (.*)$", page.replace("\\\n", " "), re.M)
    lines += re.findall(r"`(aomatmul[^`\n]*)`", page)
    for line in lines:
        for found in re.finditer(
            r"(?<![\w/.-])aomatmul(?:d|-(?:ctl|bench|recon|fringe)) [^#&|;:]*", line
        ):
            yield found.group().split()
