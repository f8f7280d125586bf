"""Extensions in wheels, `cukiln run`, and the extensions of manifests."""

import ctypes
import os
import shutil
import sys
import zipfile

import cukiln
import pytest
from cukiln import _core
from extension.building import CALL, kernels, reasons, routes
from support import GOLDEN, PACKAGE, finish, python, start, stored_value, tool, tool_json, with_driver, write

STORE = """
#define NAME(word) #word
#include NAME(computed.cuh)
#include "../shared/value.cuh"
template <int N> __global__ void store(int* out) { *out = N * VALUE + OFFSET * __OPTIMIZE__; }
CALL(launch) { store<2><<<1, 1>>>(nullptr); return cudaGetLastError(); }
"""


def package(library, sources, runtime):
    fields = {"cflags": ["-fPIC"], "cuda_cflags": ["-Xcompiler", "-fPIC", "-O2"], "arch_list": "9.0"}
    return _core.package_extension(library, name="sample", sources=sources, ldflags=runtime, **fields)


@pytest.fixture(scope="module")
def packaged(runtime, tmp_path_factory):
    """A folder with a packaged library, whose source tree is gone."""
    folder = tmp_path_factory.mktemp("packaged")
    write(folder / "tree" / "shared" / "value.cuh", "#define VALUE 500\n")
    write(folder / "tree" / "src" / "computed.cuh", "#define OFFSET 1\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUKILN_CACHE_DIR", str(folder / "cache"))
        package(folder / "site" / "sample.so", [write(folder / "tree" / "src" / "store.cu", CALL + STORE)], runtime)
    shutil.rmtree(folder / "tree")
    return folder / "site"


def launch_in_new_process(*flags, **env):
    code = """
import ctypes, os, sys
library, error = ctypes.CDLL("./site/sample.so"), ctypes.c_char_p()
os.chdir("/")
assert "cukiln" not in sys.modules
print(library.launch(ctypes.byref(error)), error.value)
"""
    return finish(start([sys.executable, *flags, "-c", code], env={**with_driver(), **env})).stdout


def test_a_packaged_library_finds_cukiln_and_its_sources_by_itself(packaged, driver):
    shutil.copytree(packaged, "site")
    assert launch_in_new_process() == "0 None\n"
    ctypes.CDLL(os.path.abspath("site/sample.so"))
    (kernel,) = _core.packaged_extension("site/sample.so").kernels()
    assert stored_value(kernel.compile("compute_90").data) == 1001
    assert str(cukiln.extension.explain("site/sample.so")) == "store.cu: lazy, 1 kernel"


def test_a_bundle_beside_it_serves_with_no_compiler(packaged):
    shutil.copytree(packaged, "site")
    assert "store<2>" in launch_in_new_process(CUKILN_NVRTC="none")
    tool("bundle", "create", "site/sample.cukiln.jsonl", "--arch", "9.0", "-o", "site/sample.kiln")
    assert launch_in_new_process(CUKILN_NVRTC="none", CUKILN_CACHE="memory") == "0 None\n"


def test_what_a_packaged_library_lacks_is_named(packaged):
    shutil.copytree(packaged, "site")
    assert "compiled by cukiln, which is missing" in launch_in_new_process("-I", "-S")
    os.unlink("site/sample.cukiln.jsonl")
    assert "sample.cukiln.jsonl is not beside it" in launch_in_new_process()


@pytest.mark.full
def test_a_file_that_nvrtc_refuses_goes_to_nvcc_before_it_is_packaged(runtime, tmp_path):
    text = "__global__ void k(int* out) {\n#ifdef __CUDACC_RTC__\n*out = only_for_nvcc;\n#endif\n}\nvoid f() { k<<<1, 1>>>(0); }"
    write(tmp_path / "sample.cukiln.jsonl", "left by an earlier build")
    extension = package(tmp_path / "sample.so", [write(tmp_path / "k.cu", text)], runtime)
    assert (routes(extension), kernels(extension)) == (["nvcc"], [])
    assert "only_for_nvcc" in reasons(extension)[0]
    assert not (tmp_path / "sample.cukiln.jsonl").exists()


def test_run_becomes_its_command_and_keeps_another_sitecustomize(tmp_path):
    write(tmp_path / "mine" / "sitecustomize.py", "print('mine')")
    code = "import sys; print(sys.argv[1:], 'torch' in sys.modules, 'cukiln' in sys.modules); sys.exit(7)"
    for divider in ([], ["--"]):
        result = tool(
            "run", *divider, sys.executable, "-c", code, "--json", "--", "a b", env={"PYTHONPATH": "mine"}, status=7
        )
        assert result.stdout == "mine\n['--json', '--', 'a b'] False False\n"
    assert "cannot run no-such-program" in tool("run", "no-such-program", status=127).stderr
    assert "needs a command" in tool("run", status=2).stderr
    assert "nine" in tool("run", "--arch", "nine", "--", "true", status=2).stderr


SETUP = """
import subprocess
from setuptools import setup
from {builder} import CUDA_HOME, BuildExtension, CUDAExtension

assert ", release 1" in subprocess.check_output([CUDA_HOME + "/bin/nvcc", "-V"], text=True)


class Subclass(BuildExtension):
    def build_extension(self, extension):
        extension.define_macros.append(("OFFSET", "1"))
        super().build_extension(extension)


tiny = CUDAExtension(
    "package.tiny",
    ["src/module.cpp", "src/store.cu"],
    include_dirs=["include"],
    extra_compile_args={{"cxx": ['-DGREETING="hello there"']}},
    extra_link_args={link},
    py_limited_api=True,
)
command = Subclass.with_options(no_python_abi_suffix=True{options})
setup(name="package", version="1", packages=["package"], ext_modules=[tiny], cmdclass={{"build_ext": command}})
"""
USE = (
    "import torch; from package import tiny; assert 'cukiln' not in sys.modules; print(tiny.__doc__, tiny.store(2, 0))"
)


@pytest.fixture
def project(runtime, tmp_path):
    def write_project(builder, options=""):
        tree = shutil.copytree(GOLDEN / "manifest-v2", tmp_path / "my project")
        write(tree / "package" / "__init__.py", "")
        write(
            tree / "setup.py",
            SETUP.format(builder=builder, link=[flag.strip("'") for flag in runtime], options=options),
        )
        return tree

    return write_project


@pytest.fixture
def no_toolkit(tmp_path):
    """The environment of a machine with a host compiler, and neither nvcc nor ninja."""
    (tmp_path / "bin").mkdir()
    for name in ("c++", "as", "ld"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    return {"PATH": tmp_path / "bin", "CUDA_HOME": tmp_path / "none", "TORCH_EXTENSIONS_DIR": tmp_path / "extensions"}


def use(folder, **env):
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(folder)!r}); {USE}"]
    return finish(start(command, env={**with_driver(), **env})).stdout


def test_run_makes_a_wheel_of_an_unchanged_project_with_no_toolkit(project, no_toolkit):
    tree = project("torch.utils.cpp_extension")
    tool("run", "--arch", "9.0", "--", sys.executable, "setup.py", "bdist_wheel", cwd=tree, env=no_toolkit)
    with zipfile.ZipFile(next(tree.glob("dist/*.whl"))) as wheel:
        wheel.extractall("site")
    shutil.rmtree(tree)
    assert sorted(os.listdir("site/package")) == ["__init__.py", "tiny.cukiln.jsonl", "tiny.kiln", "tiny.so"]
    assert use("site", CUKILN_NVRTC="none", CUKILN_CACHE="memory") == "hello there 0\n"


def test_torchs_standard_and_the_extensions_name_win_over_other_flags(tmp_path):
    write(tmp_path / "a.cpp", 'static_assert(__cplusplus >= 201703L, "");\nextern "C" void TORCH_EXTENSION_NAME() {}\n')
    setup = """
        from setuptools import setup
        from cukiln.extension import BuildExtension, CppExtension
        tiny = CppExtension("tiny", ["a.cpp"], extra_compile_args=["-DTORCH_EXTENSION_NAME=other"])
        setup(script_args=["build_ext", "--inplace"], ext_modules=[tiny], cmdclass={"build_ext": BuildExtension})
    """
    python(setup, env={"CFLAGS": "-std=c++14"})
    (library,) = tmp_path.glob("tiny*.so")
    assert " T tiny\n" in finish(start(["nm", "-D", library])).stdout


@pytest.mark.full
def test_a_build_in_place_follows_an_edit_of_a_header_and_drops_its_old_bundle(project, no_toolkit):
    tree = project("cukiln.extension")
    for factor, archs in [(1000, "9.0"), (2000, "")]:
        write(tree / "include" / "factor.cuh", f"#define FACTOR {factor}\n")
        command = [sys.executable, "setup.py", "build_ext", "--inplace"]
        finish(start(command, cwd=tree, env={**no_toolkit, "CUKILN_BUNDLE_ARCHS": archs}))
        assert (tree / "package" / "tiny.kiln").exists() == bool(archs)
        assert f"FACTOR {factor}" in (tree / "package" / "tiny.cukiln.jsonl").read_text()
    assert use(tree) == "hello there 0\n"


@pytest.mark.full
@pytest.mark.parametrize("mode", ["lenient", "strict"])
def test_an_editable_install_has_its_kernels(project, mode):
    tree = project("cukiln.extension", ", bundle_archs=['8.0', '9.0']")
    flags = ["--no-build-isolation", "--no-deps", "--no-index", "--config-settings", f"editable_mode={mode}"]
    finish(start([sys.executable, "-m", "pip", "install", *flags, "--target", "site", "-e", tree]))
    command = [sys.executable, "-c", f"import site, sys; site.addsitedir('site'); {USE}"]
    assert finish(start(command, env={**with_driver(), "CUKILN_NVRTC": "none"})).stdout == "hello there 0\n"


@pytest.mark.full
def test_an_error_in_a_source_ends_setup_with_the_users_line(project):
    tree = project("cukiln.extension")
    write(tree / "src" / "module.cpp", "\nint broken = ;\n")
    error = finish(start([sys.executable, "setup.py", "build_ext"], cwd=tree), status=1).stderr
    assert "module.cpp:2:" in error and "Traceback" not in error


@pytest.mark.full
def test_install_serves_the_loaders_that_packages_have_written(runtime, no_toolkit):
    code = f"""
        import importlib, subprocess
        from torch.utils import cpp_extension
        from torch.utils.cpp_extension import load
        cukiln.extension.install(), cukiln.extension.install()
        cpp_extension.verify_ninja_availability()
        assert cpp_extension._find_cuda_home() == cpp_extension.CUDA_HOME
        assert "release" in subprocess.check_output(["nvcc", "--version"], text=True)
        load(
            "tiny",
            ["src/module.cpp", "src/store.cu"],
            ['-DGREETING=nullptr'],
            ["-DOFFSET=0"],
            extra_ldflags={runtime!r},
            extra_include_paths=["include", *cpp_extension.include_paths("cuda")],
            build_directory=cpp_extension._get_build_directory("tiny", False),
        )
        tiny = importlib.import_module("tiny")
        print(tiny.store(3, 0), cukiln.precompile(tiny, archs="8.0", jobs=1).compiled)
        try:
            cpp_extension._jit_compile("tiny", [])
        except TypeError as error:
            print("_jit_compile() missing" in str(error))
    """
    assert python(code, cwd=GOLDEN / "manifest-v2", env={**no_toolkit, **with_driver()}).stdout == "0 2\nTrue\n"


def test_the_bundle_of_a_manifest_serves_its_extension_with_no_compiler(runtime, tmp_path):
    manifest = shutil.copytree(GOLDEN / "manifest-v2", tmp_path / "app") / "cukiln.toml"
    write(manifest, manifest.read_text().replace('["-lm"]', repr(runtime)))
    lines = tool_json("bundle", "create", manifest, "-o", "app.kiln", env={"CUKILN_PYTHON": sys.executable})
    assert [(line["kernel"], line["arch"]) for line in lines] == [("store<2>", "sm_90"), ("store<3>", "sm_90")]
    os.rename("app", "moved")
    code = "print(cukiln.Manifest('moved/cukiln.toml', bundles=['app.kiln']).extension('tiny').store(3, 0))"
    node = {"PATH": "", "CUKILN_NVRTC": "none", "CUKILN_CACHE": "memory", "TORCH_EXTENSIONS_DIR": tmp_path}
    assert python(code, env={**node, **with_driver()}).stdout == "0\n"


@pytest.mark.full
def test_precompile_builds_a_manifests_extension_with_no_gpu():
    assert python(f"print(cukiln.precompile({str(GOLDEN / 'manifest-v2' / 'cukiln.toml')!r}).compiled)").stdout == "2\n"


def test_a_manifests_extension_needs_python():
    result = tool("warm", GOLDEN / "manifest-v2" / "cukiln.toml", env={"CUKILN_PYTHON": "no-such-python"}, status=1)
    assert "no-such-python cannot be run" in result.stderr


def test_the_stand_in_for_nvcc_is_never_taken_for_a_compiler(tmp_path):
    (tmp_path / "home" / "bin").mkdir(parents=True)
    (tmp_path / "home" / "bin" / "nvcc").symlink_to(PACKAGE / "libexec" / "cukiln" / "nvcc")
    write(tmp_path / "packages/nvidia/cu13/bin/nvcc", "#!/bin/sh\necho 'from the wheel' >&2; exit 1").chmod(0o755)
    env = {"CUDA_HOME": tmp_path / "home", "CUKILN_PACKAGE_DIRS": tmp_path / "packages"}
    source = write(tmp_path / "k.cu", "__global__ void k() {}")
    assert "from the wheel" in tool("compile", source, "--compiler=nvcc", "--arch=sm_90", env=env, status=1).stderr


LINKED_SETUP = """
from setuptools import setup
from cukiln.extension import BuildExtension, CUDAExtension

# `dlink=True` would add `-dlto` to these, which an nvcc from NVIDIA's wheels cannot do.
flags = {"nvcc": ["-rdc=true"], "nvcc_dlink": ["-dlink"]}
linked = CUDAExtension("linked", ["caller.cu", "callee.cu", "plain.c"], extra_compile_args=flags)
command = BuildExtension.with_options(no_python_abi_suffix=True, use_ninja=False)
setup(name="linked", ext_modules=[linked], cmdclass={"build_ext": command})
"""


@pytest.mark.full
def test_device_code_is_linked_across_files_and_c_stays_c(tmp_path):
    write(tmp_path / "caller.cu", "__device__ int callee();\n__global__ void k(int* out) { *out = callee(); }")
    write(tmp_path / "callee.cu", "__device__ int callee() { return 1; }")
    write(tmp_path / "plain.c", "int class(void) { return 5; }")
    write(tmp_path / "setup.py", LINKED_SETUP)
    finish(start([sys.executable, "setup.py", "build_ext", "--inplace"], env={"TORCH_CUDA_ARCH_LIST": "9.0"}))
    code = """
        import ctypes, torch
        print(ctypes.CDLL("./linked.so")["class"](), [file.route for file in cukiln.extension.explain("linked.so")])
    """
    assert python(code).stdout == "5 ['nvcc', 'nvcc', 'host']\n"
