"""`CUKILN_LOG` prints each run of a compiler with its reason, and a compile takes no more runs than it needs."""

import re
import shutil

import pytest
from support import python

KERNEL = "__global__ void k(int* out) { *out = 1; }\n"
HOST = "void host() {}\n"
RUN = re.compile(r"^cukiln: (.+) ran on program\.cu(?: for \w+)? in [\d.]+ ms, (.+)$", re.MULTILINE)

AS_WRITTEN = ("NVRTC", "as it is written")
DEVICE_VIEW = [("the preprocessor", "host code is left out"), ("NVRTC", "host code is left out")]


def runs_of(source, kernel="k", arch="compute_80", log=1, **options):
    code = f"""
        try:
            cukiln.Program({source!r}, **{options!r}).kernel({kernel!r}).compile({arch!r})
        except cukiln.CompileError:
            print("failed")
    """
    result = python(code, env={"CUKILN_LOG": log})
    # NVRTC is asked for its built-in macros once for each set of options, whatever the source.
    runs = [run for run in RUN.findall(result.stderr) if run[0] != "NVRTC's preprocessor"]
    return runs, result.stdout == "failed\n"


def assert_runs(runs, expected):
    assert len(runs) == len(expected), runs
    for (tool, reason), (expected_tool, words) in zip(runs, expected, strict=True):
        assert tool == expected_tool, runs
        assert words in reason, runs


CASES = {
    "plain": (KERNEL, []),
    "host code": (HOST + KERNEL, DEVICE_VIEW),
    "wrong guess": (
        "#if 0\n__global__ void absent() {}\n#endif\n" + KERNEL,
        [("NVRTC", "kernel that is not compiled")],
    ),
    "macro": ("#define MAKE(x) __global__ void x##_made() {}\nMAKE(a)\n" + KERNEL, [("NVRTC", "macros made")]),
    "overload": ("__device__ void k(float) {}\n" + KERNEL, [("NVRTC", "list the kernels"), ("NVRTC", "by casts")]),
    "const variable": (
        "namespace n { __device__ const int t[2] = {1, 2}; }\n__global__ void k(int* p) { *p = n::t[*p]; }",
        [("NVRTC", "are const: n::t")],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_further_run_has_its_reason(case):
    source, further = CASES[case]
    runs, has_failed = runs_of(source)
    assert not has_failed
    assert_runs(runs, [AS_WRITTEN, *further])


@pytest.mark.parametrize("host", ["#include <vector>\n", "void run() { k<<<1, 1>>>(0); }\n"])
def test_a_source_that_plainly_has_host_code_is_not_tried_as_it_is_written(host):
    assert_runs(runs_of(KERNEL + host)[0], [("the preprocessor", "host code"), ("NVRTC", "host code")])


def test_a_run_names_its_kernel_and_its_first_error():
    runs, _ = runs_of("template <int N> __global__ void k() { misspelt(); }", kernel="k<3>")
    assert re.search(r"\(for k<3>\); it failed: .*misspelt", runs[0][1])
    assert ["failed" in reason for _, reason in runs_of(HOST + KERNEL)[0]] == [True, False, False]


def test_a_kernel_that_does_not_exist_costs_one_run_to_list_those_that_do():
    runs, has_failed = runs_of("template <int N> __global__ void k() {}", kernel="absent")
    assert has_failed
    assert_runs(runs, [AS_WRITTEN, ("NVRTC", "list the kernels")])


def test_a_link_and_the_comparison_with_the_specific_target_are_runs():
    assert_runs(runs_of(KERNEL, arch="sm_80", options=["-rdc=true"])[0], [AS_WRITTEN, ("nvJitLink", "to link")])
    # These two run at the same time.
    assert_runs(sorted(runs_of(KERNEL, arch="sm_90")[0]), [AS_WRITTEN, ("NVRTC", "sm_90a")])


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_each_command_of_nvcc_is_a_run():
    reasons = ["version", "architectures", "as it is written", "which programs", "assemble"]
    assert_runs(runs_of(KERNEL, arch="sm_80", compiler="nvcc")[0], [("nvcc", reason) for reason in reasons])


def test_no_run_is_printed_unless_the_log_is_on():
    assert runs_of(KERNEL, log=0) == ([], False)


def test_torchs_flags_for_halves_are_a_last_attempt_with_its_reason():
    source = "#include <ATen/ATen.h>\n__device__ inline __half operator*(__half a, __half b) { return a; }\n"
    runs, has_failed = runs_of(source + "__global__ void k(__half* p) { *p = p[1] * p[2]; }")
    assert not has_failed
    without_flags, with_flags = (reason for tool, reason in runs[1:] if tool == "NVRTC")
    assert 'it failed: more than one operator "*"' in without_flags
    assert "torch's builder" in with_flags
