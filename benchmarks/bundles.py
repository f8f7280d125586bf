"""Building bundles again and in shards, their size, and the first kernel of a signed one. It needs nvcc, and no GPU."""

import json
import tempfile
import time
from pathlib import Path

from common import COMMAND, interleaved_medians, run
from stores import SMALL, timed

NO_CACHE = {"CUKILN_CACHE": "memory"}
TINY = "template <int N> __global__ void k(int* p) { *p = N; }"
SCALE = """
template <int N> __global__ void k(const float* x, float* y, int n) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += expf(x[i] * N) / (x[i + N] + 1);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(y + blockIdx.x, sum);
}"""
SORT = """
#include <cub/block/block_radix_sort.cuh>
template <int N> __global__ void k(int* keys) {
  using Sort = cub::BlockRadixSort<int, 32 * (1 + N % 8), 1 + N / 8>;
  __shared__ typename Sort::TempStorage storage;
  Sort(storage).Sort(reinterpret_cast<int(*)[1 + N / 8]>(keys)[threadIdx.x]);
}"""


def program(folder, name, source, count):
    """Saves a source, and returns its table for a manifest."""
    (folder / name).write_text(source)
    return f'[[program]]\nsource = "{name}"\nkernels = ["k<{{N}}>"]\nmatrix = {{ N = {list(range(count))} }}\n'


def create(folder, tables, output, *arguments):
    """Returns the seconds, and the number of kernels that were compiled."""
    (folder / "cukiln.toml").write_text(tables)
    command = [COMMAND, "bundle", "create", folder / "cukiln.toml", "--arch=sm_90a", "--json", "-o", folder / output]
    start = time.perf_counter()
    lines = run(*command, *arguments, **NO_CACHE).splitlines()
    return time.perf_counter() - start, sum(json.loads(line)["origin"] == "compiled" for line in lines)


def row(measure, ours, beside, theirs):
    return {"measure": measure, "cukiln": ours, "beside": beside, "its figure": theirs, "ratio": ours / theirs}


def one_more_instance(folder):
    seconds, count = create(folder, program(folder, "k.cu", SCALE, 1000), "more.kiln")
    later_seconds, later_count = create(folder, program(folder, "k.cu", SCALE, 1001), "more.kiln")
    yield row("kernels compiled when one is added to 1,000", later_count, "the first build", count)
    yield row("its seconds", later_seconds, "the first build", seconds)


def shards(folder):
    tables = program(folder, "scale.cu", SCALE, 500) + program(folder, "sort.cu", SORT, 64)
    tables += "".join(program(folder, f"small{number}.cu", SCALE, 2) for number in range(20))
    seconds = [create(folder, tables, f"{part}.kiln", f"--shard={part}/3", "-j1")[0] for part in (1, 2, 3)]
    yield row("seconds of the slowest of 3 shards, of 22 unequal programs", max(seconds), "the mean", sum(seconds) / 3)


def sizes(folder):
    for title, source, count in [("small", SCALE, 1000), ("small", SCALE, 32), ("CUB", SORT, 64), ("CUB", SORT, 8)]:
        create(folder, program(folder, "k.cu", source, count), "sized.kiln")
        instances = "".join(f"auto* kept{number} = k<{number}>;\n" for number in range(count))
        (folder / "all.cu").write_text(f"{source}\n{instances}")
        target = "-gencode=arch=compute_90a,code=sm_90a"
        run("nvcc", "-fatbin", target, "-Xfatbin=-compress-all", folder / "all.cu", "-o", folder / "all.fatbin")
        ours, theirs = ((folder / name).stat().st_size / 1000 for name in ("sized.kiln", "all.fatbin"))
        yield row(f"KB for {count:,} {title} kernels", ours, "a compressed fatbin", theirs)


def first_kernel(folder):
    create(folder, program(folder, "k.cu", TINY, 5000), "signed.kiln")
    private, public = folder / "private.pem", folder / "public.pem"
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", private)
    run("openssl", "pkey", "-in", private, "-pubout", "-out", public)
    run(COMMAND, "bundle", "sign", folder / "signed.kiln", "--key", private)
    node = {"CUKILN_BUNDLES": folder / "signed.kiln", "CUKILN_NVRTC": "none", **NO_CACHE}
    starts = {"trust": timed(SMALL, "bundle", CUKILN_TRUST=public, **node), "none": timed(SMALL, "bundle", **node)}
    times = interleaved_medians(starts, 21)
    yield row("ms to the first of 5,000 signed kernels", times["trust"], "with no `CUKILN_TRUST`", times["none"])


def measure():
    with tempfile.TemporaryDirectory() as name:
        return [found for part in (one_more_instance, shards, sizes, first_kernel) for found in part(Path(name))]
