"""The operators' code for sm_80, which takes other paths than Hopper's, runs here as PTX from a bundle."""

import pytest
from support import ROOT, python, tool


@pytest.mark.parametrize(
    "check",
    [
        "test_ragged.test_attention(4, 2, 128, 64, 128)",
        "test_ragged.test_attention(2, 2, 256, 32, 300)",
        "test_delta_rule.test_dense(torch.bfloat16)",
        "test_delta_rule.test_sequences_that_are_cut_into_segments([3, 2630, 0, 100, 2048])",
        "test_norm.test_the_raw_functions_give_statistics_and_deterministic_partial_sums()",
        "test_stylegan.test_upfirdn2d_in_strips_from_any_address(torch.float16, 1, 1)",
    ],
)
def test_an_operator_passes_its_test_as_compute_80(check):
    code = f"""
        import torch
        sys.path.append({str(ROOT / "tests")!r})
        from gpu import {check.partition(".")[0]}
        {check}
        print(cukiln.stats()["compiles"] > 0)
    """
    assert python(code, env={"CUKILN_RECORD": "used.jsonl"}).stdout == "True\n"
    tool("bundle", "create", "used.jsonl", "--arch", "compute_80", "-o", "portable.kiln")
    assert python(code, env={"CUKILN_BUNDLES": "portable.kiln", "CUKILN_CACHE": "memory"}).stdout == "False\n"
