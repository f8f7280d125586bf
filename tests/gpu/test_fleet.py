"""A workload goes from a recording, through a sharded and signed build, to a node with no compiler."""

from bundle.signing import Key
from gpu.test_extension import SCALE
from support import python, tool, write

BINDING = '\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("scale", &scale); }\n'
WORKLOAD = """
import torch
from cukiln.extension import load

extension = load("scale", ["scale.cu"], build_directory=".")
program = cukiln.Program("template <int N> __global__ void add(float* x) { x[threadIdx.x] += N; }")
torch.manual_seed(0)
x = torch.randn(2, 64, device="cuda")
for n in range(70):
    program.kernel("add", n % 35)(x, grid=1, block=n + 1)
y = cukiln.ops.rms_norm(x, torch.ones(64, device="cuda"), 1e-5)
print(extension.scale(y[0].half()).tolist(), extension.scale(y[1]).tolist())
print(cukiln.stats()["compiles"] > 0)
"""


def test_a_signed_bundle_from_three_shards_gives_the_same_results(tmp_path):
    write(tmp_path / "scale.cu", "#include <torch/extension.h>\n" + SCALE.replace("FACTOR", "3") + BINDING)
    expected, has_compiled = python(WORKLOAD, env={"CUKILN_RECORD": "used.jsonl"}).stdout.splitlines()
    assert has_compiled == "True"

    builder = {"CUDA_VISIBLE_DEVICES": "", "CUKILN_CACHE": "memory"}
    parts = [f"part-{part}.kiln" for part in (1, 2, 3)]
    for part, path in enumerate(parts, 1):
        tool("bundle", "create", "used.jsonl", f"--shard={part}/3", "-o", path, env=builder)
    tool("bundle", "merge", *parts, "-o", "app.kiln")
    key = Key(tmp_path, "key")
    tool("bundle", "sign", "app.kiln", "--key", key.private)

    node = {"CUKILN_BUNDLES": "app.kiln", "CUKILN_TRUST": key.public, "CUKILN_CACHE_DIR": "empty"}
    no_compilers = {"CUKILN_NVRTC": "none", "CXX": "absent"}
    assert python(WORKLOAD, env=node | no_compilers).stdout.splitlines() == [expected, "False"]
