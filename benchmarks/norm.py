"""The norms on a seeded sweep of shapes, beside eager, `torch.compile` and, if it is installed, Liger."""

import importlib.util
from dataclasses import dataclass
from functools import partial

import sweep
import torch
from cukiln import ops
from device import beside_torch, measure_cases, randn
from torch.nn import functional

CASES_EACH_WAY = 24
EPSILON = 1e-5
MODEL_WIDTHS = [384, 512, 768, 1024, 1152, 1280, 1536, 2048, 2560, 2880, 3072, 3584, 4096, 5120, 6144, 7168, 8192]
WIDE_MODEL_WIDTHS = [12288, 14336, 16384, 18432, 20480]
MOST_ELEMENTS = 1 << 26


@dataclass(frozen=True)
class Case:
    """With a residual it is a prenorm: x is a result too, and has a gradient."""

    rows: int
    width: int
    dtype: torch.dtype
    is_rms: bool
    residual_dtype: torch.dtype | None
    p: float
    backward: bool

    def __call__(self):
        x0 = randn(self.rows, self.width, dtype=self.dtype)
        residuals = [randn(*x0.shape, dtype=self.residual_dtype)] if self.residual_dtype else []
        inputs = [x0, *residuals, *(randn(self.width, dtype=self.dtype) for _ in range(1 if self.is_rms else 2))]
        if residuals:
            moved = 2 * x0.nbytes + (2 + self.backward) * residuals[0].nbytes + (x0.numel() if self.p else 0)
        else:
            moved = (2 + self.backward) * x0.nbytes
        calls = beside_torch(self.ours, self.formula(), inputs, self.backward, **self.liger())
        return self.label(), moved, calls

    def label(self):
        words = [f"{'RMSNorm' if self.is_rms else 'LayerNorm'}{' backward' * self.backward} {self.rows}×{self.width}"]
        words.append(str(self.dtype))
        if self.residual_dtype:
            words.append(f"{self.residual_dtype} residual{', dropout' * (self.p > 0)}")
        return ", ".join(words).replace("torch.", "")

    def ours(self, x0, *others):
        if not self.residual_dtype:
            return (ops.rms_norm if self.is_rms else ops.layer_norm)(x0, *others, EPSILON)
        if self.is_rms:
            return ops.dropout_add_rms_norm(x0, *others, None, self.p, EPSILON, prenorm=True)
        return ops.dropout_add_layer_norm(x0, *others, self.p, EPSILON, prenorm=True)

    def formula(self):
        norm, p = functional.rms_norm if self.is_rms else functional.layer_norm, self.p

        def plain(x, *weights):
            return norm(x, x.shape[1:], *weights, EPSILON)

        def fused(x0, residual, *weights):
            x = (functional.dropout(x0, p) if p else x0) + residual
            return plain(x, *(weight.to(x.dtype) for weight in weights)).to(x0.dtype), x

        return fused if self.residual_dtype else plain

    def liger(self):
        """Its function for this case, by name, if it has one."""
        if importlib.util.find_spec("liger_kernel") is None or self.p or (self.residual_dtype and not self.is_rms):
            return {}
        liger = importlib.import_module("liger_kernel.ops")
        if not self.is_rms:
            return {"Liger": lambda *inputs: liger.LigerLayerNormFunction.apply(*inputs, EPSILON)}
        function = liger.LigerFusedAddRMSNormFunction if self.residual_dtype else liger.LigerRMSNormFunction
        # It has no offset on the weight, rounds as Llama does, and leaves the cotangent alone.
        return {"Liger": lambda *inputs: function.apply(*inputs, EPSILON, 0.0, "llama", False)}


def log_uniform(generator, least, most):
    return round(least * (most / least) ** generator.random())


def draw_case(backward, generator):
    odd_width = log_uniform(generator, 200, 20000) // (step := generator.choice([1, 2, 4, 4])) * step
    widths = [generator.choice(MODEL_WIDTHS), generator.choice(WIDE_MODEL_WIDTHS), odd_width]
    (width,) = generator.choices(widths, [3, 1, 1])
    is_decoding = not backward and generator.random() < 0.5
    most_rows = min(32768, MOST_ELEMENTS // width)
    rows = log_uniform(generator, 1, 64) if is_decoding else log_uniform(generator, 64, most_rows)
    (dtype,) = generator.choices([torch.bfloat16, torch.float16, torch.float32], [6, 2, 1])
    ((residual_dtype, p),) = generator.choices([(None, 0), (dtype, 0), (torch.float32, 0.1)], [3, 2, 1])
    return Case(rows, width, dtype, generator.random() < 0.5, residual_dtype, p, backward)


def measure():
    cases = [case for backward in (False, True) for case in sweep.draw(partial(draw_case, backward), CASES_EACH_WAY)]
    rows = measure_cases(cases)
    return [
        sweep.summary("Norms, forward", rows[:CASES_EACH_WAY]),
        sweep.summary("Norms, backward", rows[CASES_EACH_WAY:]),
        sweep.summary("Norms, both", rows),
    ]
