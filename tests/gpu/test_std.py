"""The probes of the C++ library store the same on a GPU, whether cukiln builds them or nvcc does."""

import cukiln
import pytest
from gpu.test_cases import launch_with_the_driver, stored_by
from oracle import needs_nvcc, nvcc_ptx
from source.test_std import PROBES, RELAXED, needs_oracle


@needs_nvcc
@needs_oracle
@pytest.mark.parametrize(("name", "standard"), [("traits", 17), ("values", 17), ("values", 20), ("algorithms", 20)])
def test_probes_give_nvccs_values(name, standard):
    path, flags = PROBES / f"{name}.cu", [RELAXED, f"-std=c++{standard}"]
    kernel = cukiln.Program.from_file(path, options=flags).kernel("k")
    ptx = nvcc_ptx(path, flags)
    ours = stored_by(lambda *tensors: kernel(*tensors, grid=1, block=1))
    assert len(ours) >= 70
    assert ours == stored_by(lambda *tensors: launch_with_the_driver(ptx, *tensors))


@needs_nvcc
@needs_oracle
def test_algorithms_give_at_run_time_what_nvcc_works_out_at_compile_time():
    path, flags = PROBES / "algorithms.cu", [RELAXED, "-std=c++20"]
    kernel = cukiln.Program.from_file(path, options=[*flags, "-DAT_RUN_TIME"]).kernel("k")
    ptx = nvcc_ptx(path, flags)
    ours = stored_by(lambda *tensors: kernel(*tensors, grid=1, block=1))
    assert ours == stored_by(lambda *tensors: launch_with_the_driver(ptx, *tensors))
