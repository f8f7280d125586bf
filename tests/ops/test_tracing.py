"""The operators can be traced with no GPU, and give the shapes and dtypes of the real ones."""

import pytest
import torch
from cukiln import ops


def meta(*shape, dtype=torch.float16):
    return torch.empty(shape, device="meta", dtype=dtype, requires_grad=dtype.is_floating_point)


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_model_traces_whole_with_its_backward(dynamic):
    def model(x, kernel, bias, weight):
        y = ops.fused_leaky_relu(ops.upfirdn2d(x, kernel, up=2, pad=(2, 1)), bias)
        z, stream = ops.dropout_add_layer_norm(y, None, weight, weight, 0.1, 1e-5, prenorm=True, residual_in_fp32=True)
        return ops.rms_norm(z, weight, 1e-5), stream

    inputs = [meta(2, 3, 5, 8), meta(4, 4), meta(3), meta(16, dtype=torch.float32)]
    z, stream = torch.compile(model, fullgraph=True, dynamic=dynamic, backend="aot_eager")(*inputs)
    assert (z.shape, z.dtype, stream.dtype) == ((2, 3, 10, 16), torch.float16, torch.float32)
    del inputs[1]
    gradients = torch.autograd.grad(z.sum() + stream.sum(), inputs)
    assert [(gradient.shape, gradient.dtype) for gradient in gradients] == [
        (input.shape, input.dtype) for input in inputs
    ]


def test_subsets_keep_the_shape_of_a_sample():
    subset, weight = meta(4, 5, dtype=torch.int32), meta(8)
    z, x = ops.dropout_add_rms_norm_subset(
        meta(3, 5, 8), None, weight, None, 0.0, 1e-5, None, subset, subset, 1.0, 10, True
    )
    assert (z.shape, x.shape) == ((2, 5, 8), (4, 5, 8))
