"""What can be shown of torch's tensors without a GPU."""

import pytest
from support import python, with_driver

CODE = """
    import torch
    {prepare}
    kernel = cukiln.Program("__global__ void k(void* x) {{}}").kernel("k")
    with torch._subclasses.FakeTensorMode():
        fake = torch.empty(4, device="cuda")
    plain = torch.zeros(4)
    for tensor in (plain, torch.nn.Parameter(plain), torch._neg_view(plain), plain.cfloat().conj(), plain.cfloat().conj().imag, fake):
        try:
            kernel(tensor, grid=1, block=1)
        except cukiln.ArgumentError as error:
            print(error)
"""


@pytest.mark.parametrize("prepare", ["", "torch.Tensor.__dlpack_c_exchange_api__ = None", "del torch._C._set_neg"])
def test_cpu_tensors_lazy_views_and_fake_tensors_are_refused(prepare):
    lines = python(CODE.format(prepare=prepare), env=with_driver()).stdout.splitlines()
    for line, cause in zip(lines, ["on the CPU"] * 2 + ["negative or conjugate"] * 3 + ["argument 1"], strict=True):
        assert cause in line
