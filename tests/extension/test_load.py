"""`load` and `load_inline` as torch has them."""

import inspect
import os
import sys
import uuid

import cukiln
import pytest
import torch
from cukiln.extension import explain, load, load_inline
from support import finish, python, start, write

MODULE = r"""
#include <Python.h>
#define JOIN(a, b) a##b
#define INIT(name) JOIN(PyInit_, name)
inline long first_value() { static long value = (PyErr_Clear(), VALUE); return value; }
static PyMethodDef methods[] = {{"value", [](PyObject*, PyObject*) { return PyLong_FromLong(first_value()); }, METH_NOARGS}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sample", nullptr, -1, methods};
extern "C" PyObject* INIT(TORCH_EXTENSION_NAME)() { return PyModule_Create(&definition); }
"""


@pytest.fixture
def name(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path / "extensions"))
    return f"sample_{uuid.uuid4().hex}"


def test_the_arguments_are_torch_s():
    from torch.utils import cpp_extension

    for ours, theirs in [(load, cpp_extension.load), (load_inline, cpp_extension.load_inline)]:
        listed = [[(p.name, p.default) for p in inspect.signature(f).parameters.values()] for f in (ours, theirs)]
        assert listed[0] == listed[1]


def test_loading_again_gives_the_same_module_or_the_new_code(tmp_path, name):
    def with_value(value):
        return load_inline(name, MODULE, extra_cflags=[f"-DVALUE='{value} + 0'"], no_implicit_headers=True)

    first = with_value(1)
    assert (first.value(), sys.modules[name]) == (1, first)
    assert first.__file__.startswith(str(tmp_path / "extensions" / name))
    assert with_value(1) is first
    second = with_value(2)
    assert (first.value(), second.value(), sys.modules[name]) == (1, 2, second)
    assert str(explain(second)) == str(explain(name)) == "main.cpp: host"
    with pytest.raises(cukiln.ArgumentError, match="not an extension that cukiln has loaded"):
        explain(os)


@pytest.mark.full
def test_a_library_with_kernels_needs_no_toolkit_and_no_gpu(tmp_path, name):
    source = write(tmp_path / "k.cu", "template <class T> __global__ void k(T) {}\nvoid f() { k<<<1, 1>>>(1); }")
    (tmp_path / "bin").mkdir()
    for program in ("c++", "as", "ld"):
        (tmp_path / "bin" / program).symlink_to(f"/usr/bin/{program}")
    code = f"""
        path = cukiln.extension.load({name!r}, {str(source)!r}, is_python_module=False, verbose=True)
        print(cukiln.extension.explain(path))
    """
    result = python(code, env={"PATH": tmp_path / "bin", "CUDA_HOME": None})
    assert result.stdout == "k.cu: lazy, 1 kernel\n"
    assert "site-packages/nvidia" in result.stderr.split("-isystem")[4]
    assert "/nvcc" not in result.stderr


@pytest.mark.parametrize("variable", ["CUDNN_HOME", "CUDNN_PATH", "CUDA_INC_PATH"])
def test_the_folders_that_torchs_variables_name_are_searched(tmp_path, name, monkeypatch, variable):
    header = write(tmp_path / "extra" / "include" / "extra_value.h", "#define VALUE 7\n")
    monkeypatch.setenv(variable, str(header.parent if variable == "CUDA_INC_PATH" else header.parent.parent))
    # The static variable of an inline function is one for all libraries of a process, whatever has built them.
    source = "#include <extra_value.h>" + MODULE.replace("inline long", "static long")
    module = load_inline(name, source, with_cuda=True, no_implicit_headers=True)
    assert module.value() == 7


def test_what_cannot_be_built_or_loaded(tmp_path, name):
    source = write(tmp_path / "a.cpp", "int missing(); int value = missing();")
    with pytest.raises(ImportError, match="undefined symbol: _Z7missingv"):
        load(name, source)
    with pytest.raises(ValueError, match="mutually exclusive"):
        load(name, source, is_standalone=True)
    with pytest.raises(cukiln.ArgumentError, match="SYCL"):
        load(name, "a.sycl")
    with pytest.raises(ValueError, match="Expected 'functions' to be a list or dict"):
        load_inline(name, "", functions=1)


@pytest.mark.full
def test_a_standalone_program(tmp_path, name):
    path = load(name, write(tmp_path / "a.cpp", "int main() { return 7; }"), is_python_module=False, is_standalone=True)
    finish(start([path]), status=7)


@pytest.mark.full
def test_a_module_of_pybind11_with_a_kernel(name):
    def with_body(body):
        kernel = f"__global__ void k(c10::Half* p) {{ {body} }}\n"
        host = 'torch::Tensor twice(torch::Tensor x) { AT_ASSERTM(x.dim() == 1, "no vector"); return x * 2; }'
        functions = {"twice": "Doubles."}
        return load_inline(name, "torch::Tensor twice(torch::Tensor x);", kernel + host, functions=functions)

    first, second = with_body("*p = 1;"), with_body("\n*p = 2;")
    assert first is not second
    assert [(file.route, file.cached) for file in explain(second)] == [("host", True), ("lazy", True)]
    assert second.twice(torch.ones(2)).tolist() == [2, 2]
    assert "Doubles." in second.twice.__doc__
    for module, line in [(first, 5), (second, 6)]:
        with pytest.raises(RuntimeError, match=rf'cuda\.cu":{line}, .*no vector'):
            module.twice(torch.ones(2, 2))


@pytest.mark.full
def test_a_new_build_binds_its_classes_again(name):
    text = """#include <pybind11/pybind11.h>
        struct A { virtual ~A() = default; int value = 7; };
        namespace n { template <class T> struct B : A {}; enum class E { one }; }
        __global__ void k(int* p) { *p = VALUE; }
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
          pybind11::class_<A>(m, "A");
          pybind11::class_<n::B<int>, A>(m, "B").def(pybind11::init<>());
          pybind11::enum_<n::E>(m, "E").value("one", n::E::one);
          m.def("value", [](A& a, n::E) { return a.value; });
        }"""
    modules = [load_inline(name, "", text.replace("VALUE", value), no_implicit_headers=True) for value in "123"]
    assert [module.value(module.B(), module.E.one) for module in modules] == [7] * 3
    with pytest.raises(TypeError):
        modules[1].value(modules[0].B(), modules[1].E.one)


@pytest.mark.full
def test_operators_are_replaced_by_those_of_a_new_build(name):
    def with_value(value):
        text = f'#include <torch/library.h>\nTORCH_LIBRARY({name}, m) {{ m.def("value", []() -> int64_t {{ return {value}; }}); }}'
        load_inline(name, text, is_python_module=False, no_implicit_headers=True)
        return getattr(torch.ops, name).value

    first = with_value(1)
    assert first() == 1
    assert with_value(2)() == 2
    assert first() == 2
    assert with_value(1)() == 1
