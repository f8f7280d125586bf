"""A macro that the host's libraries define under nvcc is either defined, or an error for device code to depend on."""

import re
from pathlib import Path

import cukiln
import pytest
from oracle import (
    OUR_RELEASES,
    ROUTES,
    assert_agrees,
    host_releases,
    kernel,
    needs_nvcc,
    ptx_of,
    stores,
    stores_whether_defined,
)
from support import ROOT, finish, start, write

PASTE = "#define PASTE(a, b) a##b\n"


def is_refused(source):
    try:
        ptx_of(source, "-std=c++20")
    except cukiln.CompileError as error:
        return "device code depends on the macro" in str(error)
    return False


@needs_nvcc
@pytest.mark.full
@pytest.mark.parametrize(
    ("include", "lists"),
    [("", ["macros"]), ("#include <bits/stdc++.h>\n", ["macros", "macros_with_headers"])],
)
def test_the_lists_have_every_macro_that_the_stand_ins_lack(include, lists):
    if host_releases() != OUR_RELEASES:
        pytest.skip("needs libstdc++ 12 and glibc 2.36")
    path = write(Path("macros.cu").absolute(), include)
    listing = finish(start(["nvcc", "-E", "-arch=sm_80", "-std=c++20", "-Xcompiler", "-dM", path])).stdout
    listed = " ".join((ROOT / f"src/dialect/host_lists/{name}.txt").read_text() for name in lists).split()
    others = sorted(set(re.findall(r"^#define (\w*_\w*)", listing, re.MULTILINE)) - set(listed))
    checks = "".join(f"#ifndef {name}\n#warning {name} is missing\n#endif\n" for name in others)
    log = cukiln.Program(include + checks + kernel(""), options=["-std=c++20"]).kernel("k").compile("compute_80").log
    assert len(others) > 500
    undefined = re.findall(r"directive: (\w+) is missing", log)
    assert [name for name in undefined if not is_refused(include + stores_whether_defined(name))] == []


@ROUTES
@pytest.mark.parametrize(
    ("source", "macro"),
    [
        (stores_whether_defined("_BITS_TYPES_H"), "_BITS_TYPES_H"),
        (stores_whether_defined("__USE_GNU"), "__USE_GNU"),
        ("#include <atomic>\n" + stores_whether_defined("ATOMIC_FLAG_INIT"), "ATOMIC_FLAG_INIT"),
        (
            "#ifndef __SYSCALL_WORDSIZE\n#define __SYSCALL_WORDSIZE 32\n#endif\n" + stores("__SYSCALL_WORDSIZE"),
            "__SYSCALL_WORDSIZE",
        ),
        (PASTE + kernel("\n#if PASTE(__USE_, GNU)\no[0] = 1;\n#endif\n"), "PASTE"),
        ("#include <Python.h>\n" + PASTE + kernel("\n#if PASTE(PY, _MAJOR_VERSION)\no[0] = 1;\n#endif\n"), "PASTE"),
    ],
)
def test_device_code_that_depends_on_one_is_refused(source, macro, host):
    with pytest.raises(cukiln.CompileError, match=f"device code depends on the macro {macro},"):
        ptx_of(source + host)


@needs_nvcc
def test_host_code_may_depend_on_one():
    host = "#ifndef __USE_GNU\n#define __USE_GNU\n#endif\n#ifdef _BITS_TYPES_H\nint host() { return 1; }\n#endif\n"
    assert len(assert_agrees("#include <unistd.h>\n" + host + stores("1"))) == 1


@needs_nvcc
def test_an_option_gives_one_its_value():
    assert len(assert_agrees(stores_whether_defined("__USE_GNU"), ["-D__USE_GNU=1"])) == 1
