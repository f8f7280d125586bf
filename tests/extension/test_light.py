"""When an extension gets the light headers, what sends it to the real ones, and what its library then depends on."""

import ctypes
import re
import subprocess
import uuid
from pathlib import Path

import cukiln
import pytest
import torch
from cukiln.extension import BuildError, explain, load
from support import ROOT, python, tool, write

TORCH = Path(torch.__file__).parent
SCHEMAS = TORCH.parent / "torchgen" / "packaged" / "ATen" / "native" / "native_functions.yaml"
MODULE = '#include <torch/extension.h>\n{}\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.def("f", f); }}\n'
WITH_HALF_OPERATORS = [
    f"-U__CUDA_NO_{name}__" for name in ("HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS")
]
TWICE = "torch::Tensor f(torch::Tensor x) { return x * 2; }"
needs_version_header = pytest.mark.skipif(
    not (TORCH / "include" / "torch" / "headeronly" / "version.h").exists(),
    reason="this release of torch has no torch/headeronly/version.h",
)


@pytest.fixture
def build(tmp_path):
    name = f"light_{uuid.uuid4().hex}"

    def build(text, file="a.cpp", **options):
        return load(name, write(tmp_path / file, text), build_directory=tmp_path, **options)

    return build


@pytest.fixture
def only_light(monkeypatch):
    monkeypatch.setenv("CUKILN_HOST_HEADERS", "light")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (TWICE + "torch::nn::Linear layer{nullptr};", r"a.cpp needs more than the light headers have: .*'nn'"),
        ("#ifdef AT_PARALLEL_OPENMP\n#endif\n" + TWICE, "a.cpp tests the macro AT_PARALLEL_OPENMP"),
        pytest.param(
            "#define NEW (TORCH_ABI_VERSION > 0)\n#if NEW\n#endif\n" + TWICE,
            "a.cpp tests the macro TORCH_ABI_VERSION",
            marks=needs_version_header,
        ),
        ("#include <pybind11/numpy.h>\n" + TWICE, "the light headers lack <pybind11/numpy.h>"),
        pytest.param(
            "#define NAME <torch/headeronly/version.h>\n#include NAME\n" + TWICE,
            "a.cpp includes .*version.h",
            marks=needs_version_header,
        ),
        ("int f(std::set<int> s) { return s.size(); }", r"it passes a std::set<int.*> to or from Python"),
        (
            "namespace at { int get_num_interop_threads(); }\nint f() { return at::get_num_interop_threads(); }",
            "it uses at::get",
        ),
        ("int f() { try { return 1; } catch (const c10::Error&) { return 2; } }", "a.cpp needs more"),
        ("int f() { int unused C10_ANONYMOUS_VARIABLE(a); return 1; }", "a.cpp needs more"),
        (
            TWICE + 'struct A { virtual ~A(); }; auto g(py::module m) { return py::class_<A>(m, "A"); }',
            "virtual functions",
        ),
        (
            TWICE
            + 'struct A : std::enable_shared_from_this<A> {}; auto g(py::module m) { return py::class_<A>(m, "A"); }',
            "has enable_shared_from_this",
        ),
        (TWICE + 'TORCH_LIBRARY(a, m) { m.def("g", [] { return std::vector<at::Tensor>(); }); }', "a list of tensors"),
        ("int f() { return getpid(); }", "a.cpp needs more .*getpid"),
    ],
)
def test_what_the_light_headers_lack_is_named(build, only_light, code, reason):
    with pytest.raises(cukiln.CompileError, match=f"needs torch's real headers, since .*{reason}"):
        build(MODULE.format(code))


@pytest.mark.parametrize("file", ["a.cpp", "a.cu"])
@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("int f(torch::Tensor x) { return x.nummel(); }", "nummel"),
        ("int f() { int one = 1\n return one; }", "expected"),
        ('#include "absent.h"\n' + TWICE, "absent.h"),
    ],
)
def test_a_users_own_error_is_reported_without_the_real_headers(build, only_light, monkeypatch, file, code, error):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "9.0")
    with pytest.raises(BuildError, match=rf"{file}.[23]\D.*error.*{error}") as failure:
        build(MODULE.format(code), file)
    assert "real headers" not in str(failure.value)


@pytest.mark.parametrize(("release", "standard"), [("2.4.1", 201703), ("2.11.0+cu130", 201703), ("2.12.0a0", 202002)])
def test_the_standard_is_that_of_torchs_builder(build, monkeypatch, release, standard):
    monkeypatch.setattr(torch, "__version__", release)
    library = build('extern "C" int standard() { return __cplusplus; }', is_python_module=False)
    assert ctypes.CDLL(library).standard() == standard


def test_the_choice_of_real_headers_is_told_once_and_remembered(build, capfd, monkeypatch):
    # This real header is a small one.
    lacking = '#include <fxdiv.h>\nextern "C" int value() { return VALUE; }'
    path = build(lacking, extra_cflags=["-DVALUE=1"], is_python_module=False)
    assert (ctypes.CDLL(path).value(), explain(path).headers) == (1, "real")
    assert re.fullmatch(r"a.cpp: host\ntorch's real headers, since a.cpp .* lack <fxdiv.h>", str(explain(path)))
    assert capfd.readouterr().err.count("needs torch's real headers") == 1

    with monkeypatch.context() as patch:
        patch.setenv("CUKILN_COMPILE", "never")
        assert build(lacking, extra_cflags=["-DVALUE=1"], is_python_module=False) == path
    assert capfd.readouterr().err == ""
    path = build(lacking.partition("\n")[2], extra_cflags=["-DVALUE=1"], is_python_module=False)
    assert explain(path).headers == "light"


@pytest.mark.parametrize("flags", [['-DCONFIG=\\"config.h\\"'], ["-DCONFIG=<config.h>", "-isystem", "."]])
def test_a_macro_is_not_missed_in_a_header_that_the_scan_skips(build, only_light, tmp_path, flags):
    write(tmp_path / "config.h", "#if TORCH_VERSION_MAJOR >= 2\n#define NEW\n#endif\n")
    with pytest.raises(cukiln.CompileError, match=r"config.h, which uses the macro TORCH_VERSION_MAJOR"):
        build(
            MODULE.format("#include CONFIG\n" + TWICE),
            extra_cflags=[flag.replace("<", "\\<").replace(">", "\\>") for flag in flags],
        )


def test_a_macro_in_a_comment_of_such_a_header_does_not_count(build, only_light, tmp_path):
    write(tmp_path / "config.h", "// It needs no TORCH_VERSION_MAJOR.\n#define N 3\n")
    assert build(MODULE.format('#define CONFIG "config.h"\n#include CONFIG\nint f() { return N; }')).f() == 3


def test_tests_of_macros_get_the_answers_of_torchs_headers(build, only_light):
    test = "#if NEW && defined(EINVAL) && defined(_POSIX_TIMERS) && defined(CLOCK_MONOTONIC) && defined(HAVE_UNISTD_H)"
    assert (
        build(MODULE.format(f"{test}\nint f() {{ return 1; }}\n#endif"), extra_cflags=["-DNEW=TORCH_VERSION_MAJOR"]).f()
        == 1
    )


def test_the_setting_is_checked(build, monkeypatch):
    monkeypatch.setenv("CUKILN_HOST_HEADERS", "lite")
    with pytest.raises(cukiln.ArgumentError, match="must be `light` or `real`"):
        build("")


def test_a_header_of_the_users_wins_over_torchs_and_is_an_input(build, tmp_path):
    text = (
        '#include <ATen/ATen.h>\nextern "C" int value() {\n#ifdef OWN\nreturn 2;\n#endif\nreturn at::ones({3}).dim(); }'
    )
    options = {"extra_include_paths": [tmp_path / "é dir"], "is_python_module": False}
    assert ctypes.CDLL(build(text, **options)).value() == 1
    own = "\ufeff#define OWN\r\n#include <ATen/Functions.h>\r\n"
    write(tmp_path / "é dir" / "ATen" / "ATen.h", own)
    path = build(text, **options)
    assert (ctypes.CDLL(path).value(), explain(path).headers) == (2, "light")


def test_kernels_share_their_types_with_light_host_code(build):
    kernel = """
        #include <ATen/cuda/Atomic.cuh>
        #include <ATen/cuda/CUDAContext.h>
        #include <ATen/cuda/CUDAGeneratorImpl.h>
        #include <c10/cuda/CUDAGuard.h>
        template <class T>
        __global__ void k(torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits> x, T one, at::PhiloxCudaState) {
          gpuAtomicAdd(&x[0][threadIdx.x], one * FACTOR);
        }
        void f(torch::Tensor x) {
          const at::cuda::OptionalCUDAGuard guard(device_of(x));
          auto* generator = at::get_generator_or_default<at::CUDAGeneratorImpl>({}, at::cuda::detail::getDefaultCUDAGenerator());
          AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "f", [&] {
            k<scalar_t><<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(
                x.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(), 1, generator->philox_cuda_state(4));
          });
          C10_CUDA_KERNEL_LAUNCH_CHECK();
        }"""
    module = build(MODULE.format(kernel.replace("FACTOR", "2")), "a.cu")
    (file,) = explanation = explain(module)
    assert (explanation.headers, file.route, len(file.kernels)) == ("light", "lazy", 4)
    cukiln.precompile(module, archs="sm_90")
    assert explain(build(MODULE.format(kernel.replace("FACTOR", "exp(3.f)")), "a.cu"))[0].cached


def test_nvcc_gets_the_light_headers_too(build, only_light, monkeypatch):
    monkeypatch.setenv("CUKILN_NVCC_FILES", "*")
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "9.0")
    device_code = (ROOT / "tests" / "source" / "torch_device_code.cu").read_text()
    module = build(MODULE.format(device_code + TWICE), "a.cu", extra_cuda_cflags=["-std=c++20", *WITH_HALF_OPERATORS])
    assert (explain(module).headers, explain(module)[0].route) == ("light", "nvcc")
    assert module.f(torch.ones(1)).item() == 2


def test_operators_are_replaced_by_those_of_a_new_build(build):
    space = f"space_{uuid.uuid4().hex}"

    def with_value(value):
        text = f'#include <torch/library.h>\nTORCH_LIBRARY({space}, m) {{ m.def("value", []() -> int64_t {{ return {value}; }}); }}'
        assert explain(build(text, is_python_module=False)).headers == "light"
        return getattr(torch.ops, space).value

    first = with_value(1)
    assert (first(), with_value(2)(), first()) == (1, 2, 2)


def test_an_operator_that_a_new_build_lacks_is_no_longer_listed(build):
    space = f"space_{uuid.uuid4().hex}"
    for name in ("old", "new"):
        text = f'#include <torch/library.h>\nTORCH_LIBRARY({space}, m) {{ m.def("{name}", [] {{ return true; }}); }}'
        build(text, is_python_module=False)
        assert getattr(getattr(torch.ops, space), name)()
    assert list(getattr(torch.ops, space)) == ["new"]


def test_a_kernel_refuses_the_arguments_of_a_schema_that_has_replaced_its_own(build):
    space = f"space_{uuid.uuid4().hex}"
    definitions = torch.library.Library(space, "DEF")
    definitions.define("add(Tensor a, Tensor b) -> Tensor")
    kernel = "[](const at::Tensor& a, const at::Tensor& b) { return a + b; }"
    text = f'#include <torch/library.h>\nTORCH_LIBRARY_IMPL({space}, CPU, m) {{ m.impl("add", {kernel}); }}'
    assert explain(build(text, is_python_module=False)).headers == "light"
    x = torch.ones(1)
    assert getattr(torch.ops, space).add(x, x).item() == 2

    definitions._destroy()
    definitions = torch.library.Library(space, "DEF")
    definitions.define("add(Tensor a, int b) -> Tensor")
    with pytest.raises(TypeError, match="incompatible function arguments"):
        getattr(torch.ops, space).add(x, 3)
    definitions._destroy()


@pytest.mark.parametrize(
    ("code", "ties"),
    [
        (TWICE, []),
        ("int f() { return TORCH_VERSION_MINOR; }", ["torch"]),
        ("int f() { return PY_MINOR_VERSION; }", ["Python"]),
    ],
)
def test_a_library_is_tied_only_to_the_releases_that_it_has_asked_about(tmp_path, code, ties):
    write(tmp_path / "a.cpp", MODULE.format(code))
    script = "from cukiln.extension import load; print(load('tied', 'a.cpp', build_directory='.').f.__name__)"
    python(script, env={"CUKILN_RECORD": "used.jsonl"})
    tool("bundle", "create", "used.jsonl", "-o", "app.kiln")
    with_other = {
        "torch": "import torch; torch.__version__ = '9.9'; ",
        "Python": "import torch; sys.implementation.cache_tag = 'cpython-399'; ",
    }
    node = {"CUKILN_BUNDLES": "app.kiln", "CUKILN_CACHE_DIR": "empty", "CXX": "absent"}
    for name, change in with_other.items():
        result = python(change + script, env=node, status=int(name in ties))
        assert f"it was built for {name}" in result.stderr if name in ties else result.stdout == "f\n"


def exported_by(*libraries):
    listing = subprocess.check_output(
        ["nm", "-D", "--defined-only", *(TORCH / "lib" / f"lib{name}.so" for name in libraries)]
    )
    return {line.split()[-1] for line in listing.decode().splitlines() if line}


def test_this_torch_has_a_form_of_each_function_that_the_runtime_calls():
    text = (ROOT / "src" / "extension" / "light" / "runtime" / "torch_api.hpp").read_text()
    exported = exported_by("c10", "c10_cuda", "torch_cpu", "torch_cuda", "torch_python")
    forms = {}
    for name, symbol in re.findall(r'(\w+)(?:\([^;]*)?\s+TORCH_SYMBOL\(\s*"(\w+)"', text):
        forms.setdefault(re.sub("^old(est)?_", "", name), set()).add(symbol)
    assert len(forms) > 30
    assert [name for name, symbols in forms.items() if not symbols & exported] == []


def test_the_light_headers_define_none_of_the_functions_that_the_runtime_calls(build):
    """The runtime's call would reach that function in place of torch's."""
    folder = ROOT / "src" / "extension" / "light"
    headers = "".join(path.read_text() for path in (folder / "headers").rglob("*.h"))
    gates = " ".join(set(re.findall(r"__cukiln_uses_(\w+)", headers)))
    text = f"#include <torch/extension.h>\n#include <ATen/cuda/CUDAContext.h>\n#if 0\n{gates}\n#endif\n"
    path = build(
        text,
        extra_cflags=["-fkeep-inline-functions", "-fvisibility=default"],
        extra_ldflags=["-Wl,--no-gc-sections"],
        with_cuda=True,
        is_python_module=False,
    )
    defined = set(subprocess.check_output(["nm", "--defined-only", "--format=just-symbols", path], text=True).split())
    assert any("philox_cuda_state" in name for name in defined)
    assert defined & set(re.findall(r'"(_Z\w+)"', (folder / "runtime" / "torch_api.hpp").read_text())) == set()


def without_names(parameters):
    """The types and defaults of C++ parameters, in one spelling for torch's headers and ours."""
    text = re.sub(r"(::)?\b(std|at|c10)::", "", parameters).replace("={}", " = {}")
    text = re.sub(r"(?<=[\w>&]) \w+(?=,|$| ?=)(?<!const Tensor)(?<!const Scalar)", "", text).replace(" ", "")
    return text.replace("ITensorListRef", "IListRef<Tensor>").replace(
        "optional<Tensor>&={}", "optional<Tensor>&=nullopt"
    )


@pytest.mark.full
def test_every_generated_function_is_one_of_torchs(build, tmp_path, monkeypatch, only_light):
    names = set(re.findall(r"^- func: (\w+)", SCHEMAS.read_text(), re.MULTILINE)) - {"_test_string_default"}
    words = " ".join(name + ending for name in names for ending in ("", "_out", "_outf"))
    copier = write(tmp_path / "cxx", f'#!/bin/sh\ncp "$2/cukiln/generated.h" {tmp_path} 2>/dev/null\nexec c++ "$@"\n')
    copier.chmod(0o755)
    monkeypatch.setenv("CXX", str(copier))
    text = f"#include <ATen/ATen.h>\n#if 0\n{words}\n#endif\n"
    path = build(text, extra_cflags=["-fkeep-inline-functions"], is_python_module=False)

    called = set(re.findall(r"w (_ZN2at4_ops\w+)", subprocess.check_output(["nm", "-D", path], text=True)))
    assert len(called) > 2400
    assert called - exported_by("torch_cpu") == set()

    def signatures(pattern, text):
        return {(name, without_names(listed)) for name, listed in re.findall(pattern, text, re.MULTILINE)}

    generated = (tmp_path / "generated.h").read_text()
    listed = re.findall(r"#include <(ATen/ops/.*)>", (TORCH / "include" / "ATen" / "Functions.h").read_text())
    headers = "".join((TORCH / "include" / name).read_text() for name in listed)
    functions = r"^inline .*? (\w+)\((.*?)\) \{"
    methods = r"^(?!inline)[^(\n]* (\w+)\((.*)\) const;"
    pairs = [(functions, headers), (methods, (TORCH / "include" / "ATen" / "core" / "TensorBody.h").read_text())]
    for pattern, real in pairs:
        ours, theirs = signatures(pattern, generated), signatures(pattern, real)
        # torch 2.11 has just 700 methods whose types the light headers know, and more functions.
        assert len(ours) >= 700
        assert sorted(ours - theirs) == []
        # torch derives some further overloads that have no schema in the file. None of ours could take their calls.
        declared = {name for name, _ in ours if not re.search("_outf?$|^bernoulli$", name)}
        unnameable = "Dimname|Storage|Stream|List<optional|DeviceIndex"
        assert sorted(one for one in theirs - ours if one[0] in declared and not re.search(unnameable, one[1])) == []


@pytest.mark.full
@pytest.mark.parametrize(
    "header",
    [
        "ATen/ATen.h",
        "torch/types.h",
        "torch/script.h",
        "torch/torch.h",
        "c10/cuda/CUDAGuard.h",
        "ATen/cuda/CUDAContext.h",
    ],
)
def test_the_global_math_functions_are_those_of_the_real_header(build, monkeypatch, header):
    text = f'#include <{header}>\nextern "C" int value() {{ return 10 * sizeof(sqrt(1.f)) + sizeof(abs(1.0)); }}'
    values = set()
    for headers in ("light", "real"):
        monkeypatch.setenv("CUKILN_HOST_HEADERS", headers)
        values.add(ctypes.CDLL(build(text, with_cuda=True, is_python_module=False)).value())
    assert len(values) == 1


def compiles_of_own_code(compiler):
    return [run for run in compiler() if " -c " in run and "table.cpp" not in run]


@pytest.mark.parametrize("file", ["a.cpp", "a.cu"])
@pytest.mark.parametrize("standard", ["-std=c++17", "-std=c++20"])
def test_pruned_system_headers_have_all_that_the_source_uses(build, only_light, compiler, monkeypatch, file, standard):
    code = """
    #include <chrono>
    #include <map>
    #include <sstream>
    std::string f() {
      using namespace std::literals;
      std::ostringstream text;
      for (const auto& [name, time] : std::map{std::pair("a"s, 2000ms)}) text << name << time / 1s << typeid(1).name();
      return text.str();
    }"""
    monkeypatch.setenv("CXX", compiler.path)
    assert build(MODULE.format(code), file, extra_cflags=[standard], extra_cuda_cflags=[standard]).f() == "a2i"
    assert len(compiles_of_own_code(compiler)) == 1


@pytest.mark.parametrize("file", ["a.cpp", "a.cu"])
def test_a_source_is_compiled_whole_if_pruning_has_taken_too_much(
    build, only_light, compiler, monkeypatch, tmp_path, file
):
    write(tmp_path / "system" / "tags.h", "struct Tag* declares_a_tag_in_passing();\n")
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(tmp_path / "system"))
    monkeypatch.setenv("CXX", compiler.path)
    assert build(MODULE.format("#include <tags.h>\nint f() { return sizeof(Tag*); }"), file).f() == 8
    assert len(compiles_of_own_code(compiler)) == 2


def test_a_warning_about_a_macro_can_be_an_error(build, only_light):
    code = "#define TWO_STEPS x = 1; x += 1\nint f(int x) { if (x) TWO_STEPS; return x; }"
    with pytest.raises(cukiln.CompileError, match="multistatement-macros"):
        build(MODULE.format(code), extra_cflags=["-Werror=multistatement-macros"])
