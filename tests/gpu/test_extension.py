"""Extensions on the real runtime, against nvcc's builds of the same files."""

import ctypes
import shutil
from pathlib import Path

import pytest
import torch
from cukiln.extension import explain, load, load_inline
from support import finish, python, start

RUNTIME = Path(__file__).with_name("extension") / "runtime.cu"
needs_nvcc = pytest.mark.skipif(shutil.which("nvcc") is None, reason="there is no nvcc")


@needs_nvcc
@pytest.mark.parametrize("flags", [[], ["-O3", "--default-stream", "per-thread"]])
def test_the_runtime_answers_as_it_does_for_nvcc_s_build(tmp_path, flags):
    arch = "sm_{}{}".format(*torch.cuda.get_device_capability())
    reference = tmp_path / "reference.so"
    nvcc = start(
        ["nvcc", RUNTIME, f"-arch={arch}", *flags, "-shared", "-Xcompiler", "-fPIC", "-lcublas", "-o", reference]
    )
    lazy = python(f"""
        import ctypes
        from cukiln.extension import explain, load
        path = load("runtime", {str(RUNTIME)!r}, extra_cuda_cflags={flags}, extra_ldflags=["-lcublas"],
                    build_directory=".", is_python_module=False)
        ctypes.CDLL(path).report()
        assert explain(path)[0].route == "lazy", explain(path)
    """)
    finish(nvcc)
    expected = python(f"import ctypes, torch; ctypes.CDLL({str(reference)!r}).report()").stdout
    assert "first used in a capture: 2106 2104 2102 2100, cudaSuccess" in expected
    assert lazy.stdout.splitlines() == expected.splitlines()


SCALE = """
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAException.h>

template <class T>
__global__ void scale_kernel(torch::PackedTensorAccessor32<T, 1, torch::RestrictPtrTraits> x) {
  x[threadIdx.x] = x[threadIdx.x] * FACTOR;
}

torch::Tensor scale(torch::Tensor x) {
  AT_ASSERTM(x.is_cuda(), "not on a GPU");
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "scale", [&] {
    scale_kernel<<<1, x.numel(), 0, at::cuda::getCurrentCUDAStream()>>>(
        x.packed_accessor32<scalar_t, 1, torch::RestrictPtrTraits>());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return x;
}
"""


ADD_BIAS = """
struct Job {
  Job(torch::Tensor x, const std::optional<torch::Tensor>& maybe_bias)
      : sizes(x.sizes()), data(x.data_ptr<float>()), bias(maybe_bias ? maybe_bias->data_ptr<float>() : nullptr) {}
  explicit Job(const std::optional<torch::Tensor>& x) : Job(*x, std::nullopt) {}
  at::IntArrayRef sizes;
  float* data;
  const float* bias;
};

__global__ void add_bias_kernel(Job job) {
  const Job copy = job;
  copy.data[threadIdx.x] += copy.bias ? copy.bias[threadIdx.x] : sizeof(Job);
}

void add_bias(torch::Tensor x, std::optional<torch::Tensor> bias) { add_bias_kernel<<<1, x.numel()>>>(Job(x, bias)); }
"""


def test_a_kernels_struct_may_have_torchs_classes(tmp_path):
    declaration = "void add_bias(torch::Tensor x, std::optional<torch::Tensor> bias);"
    module = load_inline("add_bias", declaration, ADD_BIAS, functions="add_bias", build_directory=tmp_path)
    x = torch.zeros(4, device="cuda")
    module.add_bias(x, torch.arange(4.0, device="cuda"))
    module.add_bias(x, None)
    assert x.tolist() == [32, 33, 34, 35]
    assert [file.route for file in explain(module)] == ["host", "lazy"]


def test_an_extension_of_torch_s_runs_and_follows_edits(tmp_path):
    def with_factor(text):
        declaration = "torch::Tensor scale(torch::Tensor x);"
        return load_inline(
            "scale", declaration, SCALE.replace("FACTOR", text), functions="scale", build_directory=tmp_path
        )

    first = with_factor("2")
    for dtype in (torch.float16, torch.float32):
        x = torch.randn(8, device="cuda", dtype=dtype)
        assert torch.equal(first.scale(x.clone()), x * 2)
    with pytest.raises(RuntimeError, match=r"invalid (configuration )?argument"):
        first.scale(torch.ones(4096, device="cuda"))

    second = with_factor("\n\n3")
    assert [(file.route, file.cached) for file in explain(second)] == [("host", True), ("lazy", True)]
    y = torch.ones(8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        second.scale(y)
    graph.replay()
    assert y.tolist() == [3] * 8
    assert first.scale(y).tolist() == [6] * 8
    with pytest.raises(RuntimeError, match=r'cuda\.cu":16'):
        second.scale(torch.ones(1))

    with pytest.raises(RuntimeError, match=r"cuda\.cu\(10\): error.*misspelt"):
        with_factor("misspelt").scale(y)
    assert with_factor("4").scale(y).tolist() == [24] * 8

    if shutil.which("nvcc"):
        # The macro's text is "1" under NVRTC, and its own name under nvcc.
        only_for_nvcc = with_factor("[] { static_assert(sizeof(C10_STRINGIZE(__CUDACC_RTC__)) > 2); return 2; }()")
        assert only_for_nvcc.scale(y).tolist() == [48] * 8
        assert explain(only_for_nvcc)[1].route == "nvcc"


@needs_nvcc
def test_a_file_with_thrust_s_algorithms_goes_to_nvcc(tmp_path):
    (tmp_path / "sort.cu").write_text(
        '#include <thrust/execution_policy.h>\n#include <thrust/sort.h>\nextern "C" void sort(float* p, int n) '
        "{ thrust::sort(thrust::device, p, p + n); }"
    )
    (tmp_path / "negate.cu").write_text(
        '__global__ void k(float* p) { p[threadIdx.x] *= -1; }\nextern "C" void sort(float*, int);\n'
        'extern "C" void negate_and_sort(float* p, int n) { k<<<1, n>>>(p); sort(p, n); }'
    )
    path = load("sorted", ["sort.cu", "negate.cu"], build_directory=tmp_path, is_python_module=False)
    assert [file.route for file in explain(path)] == ["nvcc", "lazy"]
    x = torch.randn(100, device="cuda")
    expected = (-x).sort().values
    ctypes.CDLL(path).negate_and_sort(ctypes.c_void_p(x.data_ptr()), 100)
    assert torch.equal(x, expected)
