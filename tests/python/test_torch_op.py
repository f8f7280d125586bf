"""What can be shown of `cukiln.torch.op` without a GPU: the schema, and tracing."""

import cukiln
import pytest
import torch

KERNEL = cukiln.Program("__global__ void k(const float* x, float* y, float a, long n, bool on) {}").kernel("k")


def declare(**options):
    return cukiln.torch.op("tests::declared", KERNEL, lambda *_: {"grid": 1, "block": 1}, **options)


def test_the_schema_comes_from_the_signature_and_a_new_one_replaces_it():
    for options, schema in [
        ({}, "(Tensor? x, Tensor(y!)? y, float a, SymInt n, bool on) -> ()"),
        ({"mutates": ["x"]}, "(Tensor(x!)? x, Tensor? y, float a, SymInt n, bool on) -> ()"),
        (
            {"outputs": {"y": lambda x, a, on: x.new_empty(7)}, "derived": {"n": lambda x, a, on: x.numel()}},
            "(Tensor? x, float a, bool on) -> Tensor",
        ),
    ]:
        declare(**options)
        assert str(torch.ops.tests.declared.default._schema) == "tests::declared" + schema
    assert torch.ops.tests.declared(torch.empty(3, device="meta"), 1.0, True).shape == (7,)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mutates": ["a"]}, "`mutates` names a"),
        ({"outputs": {"n": None}}, "`outputs` names n of k, which is a number"),
        ({"outputs": {"y": None}, "derived": {"y": None}}, "already an output"),
        ({"outputs": {"y": None}, "mutates": ["y"]}, "already an output"),
        ({"outputs": {"z": None}}, "`outputs` names z"),
        ({"mutates": []}, "no effect"),
        ({"backward": print}, "backward"),
        ({"fake": print}, "`outputs` in place of `fake`"),
    ],
)
def test_a_declaration_that_cannot_work_is_refused(options, cause):
    with pytest.raises(cukiln.ArgumentError, match=cause):
        declare(**options)


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.full)])
def test_a_parameter_may_be_named_as_a_keyword_of_python(backend):
    def stand_in(source, total, other, factor):
        total.data.add_(source * factor + other)

    program = cukiln.Program("__global__ void k(const float* in, float* from, const float* in_, float lambda) {}")
    operator = cukiln.torch.op("tests::keywords", program.kernel("k"), lambda *_: {"kernel": stand_in})
    assert str(operator._opoverload._schema).endswith(
        "(Tensor? in__, Tensor(from_!)? from_, Tensor? in_, float lambda_) -> ()"
    )

    def model(x):
        total = torch.ones_like(x)
        operator(x, total, in_=x + 1, lambda_=3.0)
        return total

    x = torch.arange(4.0)
    for run in (model, torch.compile(model, fullgraph=True, backend=backend)):
        torch.testing.assert_close(run(x), 4 * x + 2)


def test_the_kernel_gets_inputs_outputs_and_derived_arguments_in_its_own_order():
    launches = []
    operator = cukiln.torch.op(
        "tests::ordered",
        KERNEL,
        lambda *_: {"kernel": lambda *values, grid: launches.append((*values, grid)), "grid": 7},
        outputs={"y": lambda x, n: torch.zeros_like(x)},
        derived={"on": lambda x, n: n > 0, "a": lambda x, n: n / 2},
    )
    x = torch.ones(2)
    y = operator(x, 3)
    ((first, second, *others),) = launches
    assert (first is x, second is y, others) == (True, True, [1.5, 3, True, 7])
