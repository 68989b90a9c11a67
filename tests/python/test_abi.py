"""The ctypes declarations against the C headers."""

import ctypes
import os
import re
import shlex
import subprocess

import pytest

import aomatmul
from aomatmul import _abi
from support import ROOT

HEADERS = re.sub(
    r"/\*.*?\*/", "", "".join(it.read_text() for it in ROOT.glob("include/*/*.h")), flags=re.S
)
STRUCTURES = [it for name, it in vars(_abi).items() if name.startswith("aom_")]
# By what _Generic tells apart. An enumeration is an unsigned int.
KINDS = {"double": "d", "_Bool": "?", "char": "c", "int": "i", "unsigned": "i"}
KINDS |= {"long": "l", "unsigned long": "L"}


def evaluate(expressions, folder):
    """The value that C gives each integer expression."""
    prints = "".join(f'printf("%lld\\n", (long long)({it}));\n' for it in expressions)
    (folder / "probe.c").write_text(
        "#include <stdio.h>\n#include <string.h>\n#include <aomatmul/aomatmul.h>\n"
        f"int main(void) {{\n{prints}}}\n"
    )
    compiler = shlex.split(os.environ.get("CC", "cc"))
    subprocess.run([*compiler, f"-I{ROOT}/include", "probe.c", "-o", "probe"], check=True)
    values = subprocess.check_output(folder / "probe").split()
    return dict(zip(expressions, map(int, values), strict=True))


def kind_of(ctype):
    code = getattr(ctype, "_type_", None)
    code = "i" if code == "I" else code
    return ord(code) if code in KINDS.values() else 0


def test_structures_have_the_sizes_offsets_and_types_of_c(tmp_path):
    kinds = ", ".join(f"{name}: {ord(code)}" for name, code in KINDS.items())
    expected = {}
    for structure in STRUCTURES:
        tag = structure.__name__
        expected[f"sizeof({tag})"] = ctypes.sizeof(structure)
        expected[f"_Alignof({tag})"] = ctypes.alignment(structure)
        for name, ctype in structure._fields_:
            field, member = getattr(structure, name), name.rstrip("_")
            expected[f"offsetof({tag}, {member})"] = field.offset
            expected[f"sizeof((({tag} *)0)->{member})"] = field.size
            expected[f"_Generic((({tag} *)0)->{member}, {kinds}, default: 0)"] = kind_of(ctype)
    assert len(STRUCTURES) > 10
    assert evaluate(expected, tmp_path) == expected


def test_no_member_hides_in_padding():
    for structure in STRUCTURES:
        body = re.search(rf"struct {structure.__name__} {{(.*?)}}", HEADERS, re.S)[1]
        members = re.sub(r"\([^)]*\)", "", body)
        assert members.count(";") + members.count(",") == len(structure._fields_), structure


def test_constants_have_the_values_of_c(tmp_path):
    def spelt(prefix, choices):
        return {prefix + word.upper().replace("-", "_"): n for word, n in choices.items()}

    expected = spelt("AOM_", _abi.TYPE | {it.name: it.value for it in aomatmul.Outcome})
    expected |= spelt("AOM_", _abi.ORIENTATION)
    expected["AOM_ORIENTATION_AUTO"] = expected.pop("AOM_AUTO")
    expected |= spelt("AOM_SEMPTR_", {it.name: it.value for it in aomatmul.Semptr})
    for name in ("ENGINE", "AXIS", "ISA", "PRECISION", "POKED", "INVERT"):
        expected |= spelt(f"AOM_{name}_", getattr(_abi, name))
    for name in ("MAX_AXES", "INVERT_MOST_MIRRORS"):
        expected[f"AOM_{name}"] = getattr(_abi, name)
    expected[f'strcmp(AOM_DEFAULT_SOCKET, "{_abi.DEFAULT_SOCKET}")'] = 0
    expected[f'strcmp(AOM_VERSION, "{aomatmul.__version__}")'] = 0
    assert evaluate(expected, tmp_path) == expected


def test_every_outcome_has_a_name():
    body = re.search(r"enum aom_outcome {(.*?)}", HEADERS, re.S)[1]
    assert re.findall(r"AOM_(\w+)", body) == [it.name for it in aomatmul.Outcome]


@pytest.mark.parametrize(
    ("tag", "choices"),
    {
        "aom_type": _abi.TYPE,
        "aom_orientation": _abi.ORIENTATION,
        "aom_engine_kind": _abi.ENGINE,
        "aom_axis": _abi.AXIS,
        "aom_isa": _abi.ISA,
        "aom_precision": _abi.PRECISION,
        "aom_poked": _abi.POKED,
        "aom_invert_method": _abi.INVERT,
        "aom_semptr": aomatmul.Semptr,
    }.items(),
)
def test_no_choice_of_c_is_left_out(tag, choices):
    body = re.search(rf"enum {tag} {{(.*?)}}", HEADERS, re.S)[1]
    assert len(re.findall(r"AOM_\w+", body)) == len(choices)


def test_functions_have_the_prototypes_of_c():
    scalars = {"void": None, "int": ctypes.c_int, "unsigned": ctypes.c_uint}
    for name in ("bool", "double", "size_t", "int64_t", "uint64_t"):
        scalars[name] = getattr(ctypes, "c_" + name.replace("64_t", "64"))
    scalars |= dict.fromkeys(re.findall(r"typedef enum (\w+)", HEADERS), ctypes.c_int)

    def matches(declaration, ctype):
        base = declaration.replace("const ", "").split()[0]
        if "*" not in declaration:
            return ctype is scalars[base]
        if "**" in declaration:
            return ctype._type_ in (ctypes.c_void_p, ctypes.c_char_p)
        target = scalars.get(base) or getattr(_abi, base, None)
        untyped = ctypes.c_char_p if base == "char" else ctypes.c_void_p
        return ctype is (ctypes.POINTER(target) if target else untyped)

    for name, ctypes_ in _abi.FUNCTIONS.items():
        if name != "free":
            result, rest = re.search(rf"AOM_API ([^;(]*)\b{name}\((.*?)\);", HEADERS, re.S).groups()
            declarations = [result, *([] if rest == "void" else rest.split(","))]
            for declaration, ctype in zip(declarations, ctypes_, strict=True):
                assert matches(declaration, ctype), (name, declaration)
