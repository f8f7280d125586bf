"""The operators that ship with cukiln, for torch tensors."""

from cukiln.ops._stylegan import fused_bias_act

__all__ = ["fused_bias_act"]
