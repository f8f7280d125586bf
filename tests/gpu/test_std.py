"""The probes of the C++ library store on a GPU what nvcc's build of them stores."""

import cukiln
import pytest
import torch
from gpu.test_cases import launch_with_the_driver, stored_by
from oracle import OUR_RELEASES, host_releases, needs_nvcc, nvcc_ptx
from source.test_std import PROBES, RELAXED


def stored_on_gpu(name, *flags):
    kernel = cukiln.Program.from_file(PROBES / f"{name}.cu", options=list(flags)).kernel("k")
    return stored_by(lambda *tensors: kernel(*tensors, grid=1, block=1))


@needs_nvcc
@pytest.mark.parametrize(("name", "standard"), [("traits", 17), ("values", 20)])
def test_probes_store_what_nvccs_build_does(name, standard):
    flags = [RELAXED, f"-std=c++{standard}"]
    if host_releases()[0] > OUR_RELEASES[0]:
        flags.append("-DAGAINST_A_LATER_LIBRARY")
    ptx = nvcc_ptx(PROBES / f"{name}.cu", flags, arch="compute_{}{}".format(*torch.cuda.get_device_capability()))
    expected = stored_by(lambda *tensors: launch_with_the_driver(ptx, *tensors))
    assert len(expected) >= 200
    assert stored_on_gpu(name, *flags) == expected


def test_algorithms_give_at_run_time_what_they_do_in_constant_expressions():
    constants = stored_on_gpu("algorithms", "-std=c++20")
    assert len(constants) >= 100
    assert stored_on_gpu("algorithms", "-std=c++20", "-DAT_RUN_TIME") == constants
