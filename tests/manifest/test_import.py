"""`cukiln import`."""

import json
import re
import shutil
import subprocess

import pytest
import tomllib
from hypothesis import given
from hypothesis import strategies as st
from support import tool, tool_json, write

SOURCE = """
#include <torch/extension.h>
#include "kernels.cuh"
__global__ void plain(float* x) { x[0] = TILE; }
#ifdef USE_ROCM
__global__ void for_rocm() {}
#endif
void launch(torch::Tensor x) {}
"""
EXPECTED = """
[[program]]
name = "k.cu"
source = "my src/k.cu"
archs = [ARCHS]
include_dirs = ["include"]
defines = { "TILE" = "4" }
options = ["--use_fast_math"]
kernels = [
  "plain",
  # "for_rocm",  # it lies under an #if
  # "ops::scale<T, N>",
]
"""
SECTION = """
[kernel.main]
src = ["my src/k.cu", "include/kernels.cuh", "my src/host.cu", "bindings.cpp"]
include = ["include"]
depends = ["torch"]
cuda-capabilities = ["8.0", "9.0a+PTX"]
cuda-flags = ["-O3", "-DTILE=4", "--expt-relaxed-constexpr", "--use_fast_math", "--threads=4"]
"""
BUILDERS = {
    1: '[general]\nname = "a_b"\n[torch]\nsrc = []\nuniversal = false\n'
    + SECTION
    + '[kernel.other]\nlanguage = "metal"\nsrc = ["x.cu"]',
    2: '[general]\nname = "a_b"\nuniversal = false\ncuda-minver = "12.0"\n'
    + SECTION
    + 'backend = "cuda"\n[kernel.other]\nbackend = "rocm"\nsrc = ["x.cu"]',
    3: '[general]\nname = "a-b"\nbackends = ["cuda"]\n[general.cuda]\nminver = "12.0"\n[tvm-ffi]\nsrc = []\n'
    + SECTION
    + 'backend = "cuda"\n[kernel.other]\nbackend = "xpu"',
    4: '[general]\nname = "a-b"\nversion = 1\nbackends = ["cuda"]\nlicense = "MIT"\n[torch]\nstable-abi = "2.10"\n'
    + SECTION
    + 'backend = "cuda"\n[kernel.other]\nbackend = "cpu"',
    5: '[general]\nedition = 5\nname = "a-b"\nkernel-depends = []\n[general.hub]\nrepo-id = "a/b"\n'
    + SECTION
    + 'backend = "cuda"\n[kernel.other]\nbackend = "metal"',
}
NINJA = """ninja_required_version = 1.3
nvcc = {compiler}
# a comment, with a $ in it
cuda_cflags = -isystem /env/site-packages/torch/include -isystem /usr/include/python3.12 '-I{root}/include' $
    -DTILE=4 --use_fast_math {flags}
cuda_post_cflags =

rule compile
  command = c++ -c $in -o $out
rule cuda_compile
  depfile = $out.d
  command = $nvcc --generate-dependencies-with-compile --dependency-output $out.d ${{cuda_cflags}} -c $in -o $out $cuda_post_cflags

build main.o: compile {root}/main.cpp
build k.cuda.o: cuda_compile {root}/my$ src/k.cu
default k.cuda.o
"""


@pytest.fixture(autouse=True)
def project(tmp_path):
    write(tmp_path / "my src" / "k.cu", SOURCE)
    write(tmp_path / "my src" / "host.cu", "void f() {}")
    write(
        tmp_path / "include" / "kernels.cuh",
        "#ifndef G\n#define G\nnamespace ops { template <typename T, int N = (1 > 2)> __global__ void scale(T* x) {} }\n#endif\n",
    )


def imported(path, archs, macros=()):
    """Checks the manifest, and returns the notes."""
    notes = tool("import", path, "-o", "cukiln.toml").stderr
    expected = EXPECTED.replace("ARCHS", archs).replace("archs = []\n", "")
    defines = sorted(['"TILE" = "4"', *(f'"{name}" = "1"' for name in macros)])
    expected = expected.replace('"TILE" = "4"', ", ".join(defines))
    assert path.with_name("cukiln.toml").read_text().partition("version = 1\n")[2] == expected
    return notes


@pytest.mark.parametrize("edition", BUILDERS)
def test_each_format_of_kernel_builder(tmp_path, edition):
    # Format 3 binds to tvm-ffi here, and the builder gives its other macros only to kernels that bind to torch.
    macros = {3: [], 4: ["ENABLE_FP8", "USE_CUDA"], 5: ["ENABLE_FP8", "USE_CUDA"]}.get(edition, ["ENABLE_FP8"])
    notes = imported(
        write(tmp_path / "build.toml", BUILDERS[edition]), '"8.0", "9.0a+PTX"', ["CUDA_KERNEL", "NDEBUG", *macros]
    )
    for part in ("[kernel.other]", "host.cu, which has no kernel", "--threads=4", "-O3"):
        assert part in notes


def test_the_build_ninja_of_torchs_builder_gives_a_manifest_that_warms(tmp_path):
    flags = "--compiler-options '-fPIC' -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=compute_90"
    text = NINJA.format(compiler="ccache /usr/local/cuda/bin/nvcc", root=tmp_path, flags=flags)
    for saved in (text.encode(), b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()):
        assert "torch/include" in imported(write(tmp_path / "build.ninja", saved), '"sm_80", "compute_90"')
    assert sorted((line["kernel"], line["arch"], line["output"]) for line in tool_json("warm", "cukiln.toml")) == [
        ("plain", "sm_80", "cubin"),
        ("plain", "sm_90", "ptx"),
    ]


def test_another_vendors_clang_gives_its_sources_and_portable_flags(tmp_path):
    flags = "-x ivcore --cuda-gpu-arch=ivcore10 --cuda-path=/opt/corex -mllvm --bonus-inst-threshold=0 -D__ILUVATAR__ -fcuda-flush-denormals-to-zero"
    notes = imported(
        write(tmp_path / "build.ninja", NINJA.format(compiler="/opt/corex/bin/clang++", root=tmp_path, flags=flags)), ""
    )
    for part in (
        "ivcore10 is another vendor's: it and its macros (-D__ILUVATAR__=1) were not carried over",
        "-mllvm --bonus",
        "may matter: --cuda-path",
    ):
        assert part in notes


def test_compile_commands_in_both_forms_and_with_an_options_file(tmp_path):
    write(tmp_path / "out" / "includes.rsp", '-I"../include"\n')
    words = [
        "nvcc",
        "-DTILE=4",
        "--options-file",
        "includes.rsp",
        "--generate-code=arch=compute_86,code=[sm_86]",
        "--use_fast_math",
        "-x",
        "cu",
        "-c",
        "../my src/k.cu",
    ]
    for form in ({"arguments": words}, {"command": " ".join(f'"{word}"' for word in words)}):
        commands = [
            {"directory": str(tmp_path / "out"), "file": "../my src/k.cu", **form},
            {"directory": "/", "file": "main.cpp", "command": "c++ -c main.cpp"},
        ]
        imported(write(tmp_path / "compile_commands.json", json.dumps(commands)), '"sm_86"')


def import_commands(tmp_path, flags, files=("my src/k.cu",)):
    commands = [{"file": name, "arguments": ["nvcc", "-c", *flags.split()]} for name in files]
    result = tool("import", write(tmp_path / "compile_commands.json", json.dumps(commands)), "-o", "cukiln.toml")
    return tomllib.loads((tmp_path / "cukiln.toml").read_text())["program"], result.stderr


@pytest.mark.parametrize(
    ("flags", "archs"),
    [
        ("-arch=sm_80", "sm_80 compute_80"),
        ("-arch=sm_90a", "sm_90a compute_90a compute_90"),
        ("-arch=compute_90a", "compute_90a compute_90"),
        ("-arch=sm_80 --gpu-architecture sm_86", "sm_86 compute_86"),
        ("-code=sm_80,sm_86 -arch=compute_80", "sm_80 sm_86"),
        ("-arch=sm_80 -gencode arch=compute_90,code=sm_90", "sm_80 compute_80 sm_90"),
        ("-gencode arch=compute_100f,code=[sm_100,sm_103,compute_100f]", "sm_100f sm_103f compute_100f"),
        ("-gencode code=sm_103a,arch=compute_100f", "sm_103a"),
        ("-arch=compute_120f -code=sm_120", "sm_120f"),
    ],
)
def test_the_architectures_are_those_that_nvcc_builds(tmp_path, flags, archs):
    (program,), _ = import_commands(tmp_path, flags)
    assert sorted(program["archs"]) == sorted(archs.split())
    if shutil.which("nvcc"):
        plan = subprocess.run(["nvcc", "--dryrun", "-c", *flags.split(), "my src/k.cu"], capture_output=True, text=True)
        # An older nvcc lacks some of these architectures, and prints its plan in another form.
        if images := re.findall(r"kind=(elf|ptx),sm=(\w+)", plan.stderr):
            assert {("sm_" if kind == "elf" else "compute_") + sm for kind, sm in images} == set(archs.split())


def test_a_cubin_that_is_assembled_from_another_architectures_ptx_is_noted(tmp_path):
    assert "sm_90 from compute_80" in import_commands(tmp_path, "-gencode arch=compute_80,code=sm_90")[1]


@pytest.mark.parametrize("flag", ["-DNDEBUG", "-D NDEBUG", "-Xcompiler=-DNDEBUG"])
def test_ndebug_is_kept_since_nvcc_applies_it_to_device_code(tmp_path, flag):
    write(tmp_path / "build.ninja", NINJA.format(compiler="nvcc", root=tmp_path, flags=flag))
    (program,) = tomllib.loads(tool("import", "build.ninja").stdout)["program"]
    assert program["defines"]["NDEBUG"] == "1"


def test_a_section_has_the_last_word_on_a_macro_of_kernel_builder(tmp_path):
    write(tmp_path / "build.toml", BUILDERS[1].replace('"-O3"', '"-DENABLE_FP8=0"'))
    (program,) = tomllib.loads(tool("import", "build.toml").stdout)["program"]
    assert program["defines"] == {"CUDA_KERNEL": "1", "ENABLE_FP8": "0", "NDEBUG": "1", "TILE": "4"}


def test_files_that_only_declare_kernels_are_dropped_and_the_rest_warms(tmp_path):
    sources = {
        "declares.cu": "__global__ void k(int*);\nvoid launch(int* p) { k<<<1, 1>>>(p); }",
        "mentions.cu": '// __global__ void k() {}\nconst char* text = "__global__ void k() {}";',
        "declares_by_macro.cu": "#define KERNEL __global__ void\nKERNEL k(int*);\nvoid launch() {}",
        "defines.cu": "__global__ void k(int*);\n__global__ void k(int*) {}",
        "by_qualifier.cu": "#define KERNEL GLOBAL void\n#define GLOBAL __global__\nKERNEL k(int*) {}",
        "by_macro.cu": "#define MAKE(name) __global__ void name() {}\nMAKE(k)",
    }
    for name, text in sources.items():
        write(tmp_path / name, text)
    programs, notes = import_commands(tmp_path, "-gencode arch=compute_80,code=sm_80", sources)
    assert [program["name"] for program in programs] == ["defines.cu", "by_qualifier.cu", "by_macro.cu"]
    assert "dropped declares.cu" in notes
    assert tool("warm", "cukiln.toml").stdout == "3 compiled, 0 cached, 0 failed\n"


def test_a_shared_header_is_judged_anew_for_each_source(tmp_path):
    write(tmp_path / "shared.cuh", "__global__ void shared() { int wide = __AVX2__; }")
    write(tmp_path / "marked.cuh", "MARK void marked() {}")
    sources = {
        "device.cu": '#define MARK __device__\n#include "marked.cuh"',
        "global.cu": '#define MARK __global__\n#include "marked.cuh"',
        "first.cu": '#include "shared.cuh"\n__global__ void first() {}',
        "second.cu": '#include "shared.cuh"',
    }
    for name, text in sources.items():
        write(tmp_path / name, text)
    programs, _ = import_commands(tmp_path, "-Xcompiler -mavx2", sources)
    assert [(program["name"], program.get("kernels"), "avx2" in str(program)) for program in programs] == [
        ("global.cu", None, False),
        ("first.cu", ["first", "shared"], True),
        ("second.cu", ["shared"], True),
    ]


def test_an_edited_manifest_is_replaced_only_by_force(tmp_path):
    command = ("import", write(tmp_path / "build.toml", BUILDERS[1]), "-o", "cukiln.toml")
    tool(*command)
    tool(*command)
    manifest = tmp_path / "cukiln.toml"
    original = manifest.read_text()
    edited = write(manifest, original.replace('# "ops::scale<T, N>"', '"ops::scale<int, 10>"')).read_text()
    assert "--force" in tool(*command, status=2).stderr
    assert manifest.read_text() == edited != original
    tool(*command, "--force")
    assert manifest.read_text() == original
    assert "an input" in tool("import", "build.toml", "-o", "build.toml", "--force", status=2).stderr


@pytest.mark.parametrize("victim", ["k.cu", "named.h", "by_macro.h"])
@pytest.mark.parametrize("command", [("compile", "k.cu"), ("bundle", "create", "cukiln.toml")])
def test_no_command_writes_over_a_file_that_it_compiled(tmp_path, command, victim):
    write(tmp_path / "k.cu", '#include "named.h"\n#include NAME\n__global__ void k() {}\n')
    write(tmp_path / "named.h", '#define NAME "by_macro.h"\n')
    write(tmp_path / "by_macro.h", "// text\n")
    write(tmp_path / "cukiln.toml", '[[program]]\nsource = "k.cu"\n')
    before = (tmp_path / victim).read_text()
    assert "would overwrite" in tool(*command, "--arch=sm_80", "-o", victim, status=2).stderr
    assert (tmp_path / victim).read_text() == before


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("build.toml", '[general]\nname = "a"\nuniversal = true', "no CUDA source with a kernel"),
        ("build.toml", "[project]", "no build.toml"),
        ("build.toml", BUILDERS[1].replace('"8.0"', '"eight"'), "build.toml:11: `cuda-capabilities`"),
        ("build.ninja", "a = 1\nnonsense", "build.ninja:2"),
        ("build.ninja", "a = xxxxxxxxxx\n" + "a = $a$a$a$a$a$a$a$a$a$a\n" * 20, "limit"),
        ("compile_commands.json", "{}", "no list"),
        ("compile_commands.json", '[{"file": "k.cu", "command": "nvcc\\u00a0-DN=1"}]', "several words for `k.cu`"),
        ("Makefile", "", "not named"),
    ],
)
def test_what_cannot_be_imported_is_named_and_nothing_is_written(tmp_path, name, text, cause):
    assert cause in tool("import", write(tmp_path / name, text), "-o", "cukiln.toml", status=1).stderr
    assert not (tmp_path / "cukiln.toml").exists()


@given(
    st.lists(
        st.sampled_from(
            [
                "build ",
                "rule ",
                "r",
                "\n",
                "  ",
                "command",
                "=",
                "$",
                "${",
                "}",
                ":",
                " ",
                "$in",
                "k.cu",
                "-I",
                "-x",
                "'",
                "#",
            ]
        ),
        max_size=25,
    )
)
def test_any_text_as_a_build_ninja_is_imported_or_refused(tmp_path, pieces):
    assert tool("import", write(tmp_path / "build.ninja", "".join(pieces)), status=None).returncode in (0, 1)


def test_a_default_for_a_macro_is_not_taken_for_an_include_guard(tmp_path):
    text = (
        "#ifndef N\n#define N 4\n#endif\n__global__ void k() {}\n#ifdef USE_ROCM\n__global__ void other() {}\n#endif\n"
    )
    write(tmp_path / "k.cu", text)
    (program,), _ = import_commands(tmp_path, "-arch=sm_80", ["k.cu"])
    assert program["kernels"] == ["k"]


def test_the_toolkits_headers_are_dropped_and_those_of_its_samples_are_kept(tmp_path):
    write(tmp_path / "k.cu", "__global__ void k() {}")
    flags = "-arch=sm_80 -I/usr/local/cuda-11.1/include -I/usr/local/cuda-samples/Common"
    (program,), _ = import_commands(tmp_path, flags, ["k.cu"])
    (folder,) = program["include_dirs"]
    assert folder.endswith("/cuda-samples/Common")
