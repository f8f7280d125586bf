"""Seeded programs from programs.py compute what they do under nvcc, or are refused as they are by nvcc.

No two programs share a name, so nvcc builds many in one run. cukiln builds each by itself, since the names in one
program could keep the declarations of another.
"""

import re

import cukiln
import pytest
from oracle import ARCH, needs_nvcc, nvcc_ptx, outcome, run_nvcc
from source.programs import FLAGS, program
from support import write

pytestmark = needs_nvcc


def save(one, folder, more=("", "")):
    write(folder / f"{one.name}.h", one.header + more[0])
    return write(folder / f"{one.name}.cu", one.source + more[1])


def together(programs, folder):
    return write(folder / "all.cu", "".join(f'#include "{one.name}.cu"\n' for one in programs))


def assert_nvcc_refuses(programs, folder, flags):
    # nvcc looks for some errors only in a file that has no others.
    while programs:
        log = run_nvcc(together(programs, folder), flags).stderr
        blamed = set(re.findall(r"\b(p\d+)\.(?:cu|h)\(\d+\): error", log))
        assert blamed, f"nvcc takes {[one.name for one in programs]}"
        programs = [one for one in programs if one.name not in blamed]


def complaint_about(one, path, flags, expected):
    """What is wrong with cukiln's build of a program; None if nothing is."""
    try:
        ptx = cukiln.Program.from_file(path, options=flags).kernel(one.name).compile(ARCH).data.decode()
    except cukiln.CompileError as error:
        first_error = next(line for line in str(error).splitlines() if "error" in line)
        if one.may_be_refused and re.search(one.may_be_refused, first_error):
            return None
        return None if one.error and re.search(one.error, first_error) else f"is refused: {error}"
    if one.error:
        return f"silently lacks the error {one.error}"
    stored = outcome(ptx, one.name)
    return None if stored == expected else f"silently stores {stored}, and not {expected}"


def check(seeds, standard, folder):
    flags = [*FLAGS, f"-std=c++{standard}"]
    programs = [program(seed, standard) for seed in seeds]
    paths = {one.name: [save(one, folder), save(one, folder / "with more", one.harmless)] for one in programs}
    assert_nvcc_refuses([one for one in programs if one.error], folder, flags)
    ptx = nvcc_ptx(together([one for one in programs if not one.error], folder), flags)
    complaints = [
        f"{path} {complaint}"
        for one in programs
        for path in paths[one.name]
        if (complaint := complaint_about(one, path, flags, None if one.error else outcome(ptx, one.name)))
    ]
    assert not complaints, "\n".join(complaints)


def test_a_few_programs(tmp_path):
    check(range(24), 20, tmp_path)


def test_programs_that_once_differed(tmp_path):
    check([1258, 1271, 1656, 1788, 2095], 20, tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("first", range(1000, 3000, 50))
def test_two_thousand_programs(first, tmp_path):
    check(range(first, first + 50), 20 if first % 100 else 17, tmp_path)
