"""The packages of the corpus, and what their own builds pass to nvcc."""

import dataclasses
import re

from sources import fetch, unpack_source_package, unpack_wheel

# The rest are source packages.
WHEELS = ("flashinfer-python", "nvidia-cutlass", "apache-tvm-ffi")

# What torch adds for every extension.
TORCH = (
    "-std=c++17 --expt-relaxed-constexpr -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ "
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__ -D__CUDA_NO_HALF2_OPERATORS__"
)
# What is left of that in the many builds that turn the operators on again.
PLAIN = "-std=c++17 --expt-relaxed-constexpr --expt-extended-lambda"

CUTLASS = " ".join(
    f"nvidia-cutlass-4.2.0.0:cutlass_library/source/{name}" for name in ("include", "tools/util/include")
)


def folder_of(release):
    return fetch(release, unpack_wheel if release.startswith(WHEELS) else unpack_source_package)


@dataclasses.dataclass(frozen=True)
class Package:
    release: str
    #: Patterns for its .cu files, with spaces between.
    sources: str
    #: Its include folders. "release:folder" is one of another package. None stands for all that have headers.
    includes: str | None = None
    flags: str = TORCH
    #: Of a package with many files, only every nth is taken.
    stride: int = 1

    @property
    def folder(self):
        return folder_of(self.release)

    def files(self):
        found = {path for pattern in self.sources.split() for path in self.folder.glob(pattern)}
        return sorted(path for path in found if not self.is_for_other_hardware(path))[:: self.stride]

    def is_for_other_hardware(self, path):
        return re.search(r"/(xpu|hip|rocm|cpu)/", f"/{path.relative_to(self.folder)}") is not None

    def include_dirs(self, source):
        if self.includes is None:
            return self.folders_with_headers(source)
        places = [name.rpartition(":") for name in self.includes.split()]
        return [folder_of(release or self.release) / folder for release, _, folder in places]

    def folders_with_headers(self, source):
        """Those of the package's own, the nearest to the source first."""
        folders = {path.parent for path in self.folder.rglob("*") if path.suffix in (".h", ".cuh", ".hpp")}
        folders = {path for path in folders if not re.search(r"cutlass|evoformer|/(xpu|hip)\b", str(path))}
        roots = ("csrc", "include", "includes", "common")
        folders |= {parent for folder in folders for parent in folder.parents if parent.name in roots}
        return sorted(folders, key=lambda path: (-len(set(path.parents) & set(source.parents)), len(path.parts), path))


# cukiln's stand-ins were written with these at hand.
GUIDES = [
    Package(
        "deepspeed-0.20.4",
        "deepspeed/ops/csrc/**/*.cu deepspeed/inference/v2/kernels/**/*.cu",
        flags="-DBF16_AVAILABLE",
    ),
    Package("flash_attn-2.8.3.post2", "csrc/layer_norm/*.cu", "csrc/layer_norm", PLAIN),
    Package("mamba_ssm-2.3.2.post1", "csrc/**/*.cu", flags=PLAIN),
    Package("causal_conv1d-1.7.0", "csrc/*.cu", flags=PLAIN),
    Package("mmcv-2.2.0", "mmcv/ops/csrc/pytorch/cuda/*.cu", flags="-DMMCV_WITH_CUDA"),
    Package("torch_scatter-2.1.2", "csrc/**/*.cu", flags="-DWITH_CUDA"),
    Package("torch_cluster-1.6.3", "csrc/**/*.cu", flags="-DWITH_CUDA"),
    Package("torch_spline_conv-1.2.2", "csrc/**/*.cu", flags="-DWITH_CUDA"),
    Package("exllamav2-0.0.4", "exllamav2/**/*.cu", flags=PLAIN),
    Package("nerfacc-0.5.3", "nerfacc/**/*.cu"),
    Package("basicsr-1.4.2", "basicsr/**/*.cu"),
    Package("spatial_correlation_sampler-0.5.0", "Correlation_Module/*.cu"),
    Package("torchsort-0.1.9", "torchsort/*.cu"),
    Package("inplace-abn-1.1.0", "src/*.cu"),
]

# These too, and they build on CUTLASS or glm.
LIBRARY_USERS = [
    Package(
        "flash_attn-2.8.3.post2",
        "csrc/flash_attn/src/flash_?wd_hdim64_bf16_sm80.cu",
        "csrc/flash_attn csrc/flash_attn/src csrc/cutlass/include",
        f"{PLAIN} --use_fast_math",
    ),
    Package(
        "flashinfer-python-0.7.8.post1",
        " ".join(
            f"flashinfer/data/csrc/{name}.cu"
            for name in [
                "cascade",
                "concat_mla",
                "group_gemm",
                "mla_swa_sm90",
                "norm",
                "page",
                "renorm",
                "rope",
                "sampling",
                "tinygemm2",
            ]
        ),
        " ".join(
            f"flashinfer/data/{name}"
            for name in [
                "cccl/cub",
                "cccl/libcudacxx/include",
                "cccl/thrust",
                "include",
                "csrc",
                "spdlog/include",
                "cutlass/include",
                "cutlass/tools/util/include",
            ]
        )
        + " apache-tvm-ffi-0.1.16:tvm_ffi/include",
        f"{PLAIN} -use_fast_math -DNDEBUG -DFLASHINFER_ENABLE_F16 -DFLASHINFER_ENABLE_BF16",
    ),
    Package("nv_grouped_gemm-1.1.4.post8", "csrc/*.cu", "csrc third_party/cutlass/include", PLAIN),
    Package(
        "gsplat-1.5.3",
        "gsplat/cuda/csrc/*.cu",
        "gsplat/cuda/include gsplat/cuda/csrc/third_party/glm",
        f"{TORCH} --use_fast_math",
        stride=3,
    ),
]

# These were first tried when the work was thought to be done.
HELD_OUT = [
    Package("colossalai-0.5.0", "extensions/csrc/kernel/cuda/*.cu", "extensions/csrc", f"{PLAIN} -DCOLOSSAL_WITH_CUDA"),
    Package("torch_sparse-0.6.18", "csrc/cuda/*.cu", "csrc third_party/parallel-hashmap", f"{TORCH} -DWITH_CUDA"),
    Package("torch-points-kernels-0.7.0", "cuda/src/*.cu", "cuda/include"),
    Package("optimum_quanto-0.2.7", "optimum/**/*.cu", "", PLAIN),
    Package("pytorch-fast-transformers-0.4.0", "fast_transformers/**/*.cu", ""),
    Package(
        "lightgbm-4.7.0",
        "src/**/*.cu",
        "include external_libs/eigen external_libs/fast_double_parser/include external_libs/fmt/include",
        "-std=c++17 -DUSE_CUDA -DUSE_SOCKET -DEIGEN_MPL2_ONLY -DEIGEN_DONT_PARALLELIZE -Xcompiler=-fopenmp -rdc=true",
    ),
    Package(
        "llama_cpp_python-0.3.36",
        "vendor/llama.cpp/ggml/src/ggml-cuda/*.cu",
        "vendor/llama.cpp/ggml/include vendor/llama.cpp/ggml/src",
        "-std=c++17 -use_fast_math -extended-lambda -DNDEBUG -DGGML_CUDA_PEER_MAX_BATCH_SIZE=128",
        stride=2,
    ),
    Package(
        "vllm-0.33.0",
        "csrc/**/*.cu",
        f"csrc {CUTLASS}",
        "-std=c++20 --expt-relaxed-constexpr -DENABLE_FP8 -DUSE_CUDA -DNDEBUG",
        stride=2,
    ),
]

GROUPS = {"guides": GUIDES, "libraries": LIBRARY_USERS, "held out": HELD_OUT}
