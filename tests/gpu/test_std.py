"""The probes of the C++ library store on a GPU what tests/source/test_std.py has compared with nvcc's values."""

import cukiln
import pytest
from gpu.test_cases import stored_by
from oracle import cukiln_ptx, outcome
from source.test_std import PROBES


def stored_on_gpu(name, *flags):
    kernel = cukiln.Program.from_file(PROBES / f"{name}.cu", options=list(flags)).kernel("k")
    return stored_by(lambda *tensors: kernel(*tensors, grid=1, block=1))


def as_numbers(stored):
    return {index: float(text) for index, text in stored.items()}


@pytest.mark.parametrize(("name", "standard"), [("traits", 17), ("values", 20)])
def test_probes_store_what_their_ptx_says(name, standard):
    flag = f"-std=c++{standard}"
    interpreted = as_numbers(outcome(cukiln_ptx(PROBES / f"{name}.cu", [flag])))
    assert len(interpreted) >= 200
    # ptxas may fuse a product with a sum, which the interpreter does not.
    assert as_numbers(stored_on_gpu(name, flag)) == pytest.approx(interpreted, rel=1e-6, abs=0, nan_ok=True)


def test_algorithms_give_at_run_time_what_they_do_in_constant_expressions():
    constants = stored_on_gpu("algorithms", "-std=c++20")
    assert len(constants) >= 100
    assert stored_on_gpu("algorithms", "-std=c++20", "-DAT_RUN_TIME") == constants
