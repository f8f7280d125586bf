"""A kernel and its derivative's kernel as one JAX function, under `jax.jit` and `jax.grad`. It needs a GPU."""

import cukiln
import jax
import jax.numpy as jnp

program = cukiln.Program("""
__global__ void softplus(const float* x, float* y, int n) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) y[i] = fmaxf(x[i], 0) + log1pf(expf(-fabsf(x[i])));
}
__global__ void softplus_backward(const float* dy, const float* x, float* y, int n) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) y[i] = dy[i] / (1 + expf(-x[i]));
}""")


def elementwise(name, backward=None):
    """A kernel whose result `y` has the shape of its first input."""
    return cukiln.jax.op(
        program.kernel(name),
        launch=lambda first, *rest: {"grid": -(-first.size // 256), "block": 256},
        outputs={"y": lambda first, *rest: jax.ShapeDtypeStruct(first.shape, first.dtype)},
        derived={"n": lambda first, *rest: first.size},
        backward=backward,
    )


softplus = elementwise("softplus", backward=elementwise("softplus_backward"))

x = jnp.linspace(-5, 5, 1000)
gradient = jax.jit(jax.grad(lambda x: softplus(x).sum()))(x)
assert jnp.allclose(softplus(x), jax.nn.softplus(x), atol=1e-6)
assert jnp.allclose(gradient, jax.nn.sigmoid(x), atol=1e-6)
print("softplus and its gradient agree with JAX's own")
