"""`cukiln.torch.op` of a function, against torch's own operations. NumPy takes the kernels' place, on the CPU.

Autograd and the compiler can see into NumPy no more than into a launch.
"""

import copy
import pickle
from collections.abc import Sequence

import cukiln
import numpy as np
import pytest
import torch
from support import python, write
from torch import Tensor
from torch.autograd import forward_ad

BACKENDS = ["aot_eager", pytest.param("inductor", marks=pytest.mark.full)]
compiles_mutated_lists = pytest.mark.skipif(torch.__version__ < (2, 5), reason="this torch compiles no mutated list")


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def array(tensor):
    return tensor.detach().numpy()


def scaled_exp(x: Tensor, scale: float = 2.0) -> Tensor:
    y = torch.empty_like(x)
    np.exp(scale * array(x), out=array(y))
    return y


def allocate_like_first(x, *others):
    return torch.empty_like(x)


@pytest.fixture
def exp():
    def backward(dy, x, scale, y):
        return dy * scale * y, None

    return cukiln.torch.op("tests::exp", scaled_exp, fake=allocate_like_first, backward=backward, save_outputs=True)


def add_into(outs: list[Tensor], x: Tensor | None, steps: Sequence[int]) -> None:
    for out, step in zip(outs, steps, strict=True):
        array(out)[...] += step if x is None else step * array(x)


def trained_strided():
    return torch.rand(4, 6, dtype=torch.float64).t()[::2].requires_grad_()


def test_the_schema_comes_from_the_annotations():
    def everything(
        a: Tensor, b: "Tensor | None", c: list[Tensor], d: int, e: float | None, f: bool, g: list[int], h: str
    ) -> tuple[Tensor, Tensor]:
        return a + d, a.clone()

    def factory(dtype: torch.dtype, device: torch.device) -> Tensor:
        return torch.ones(2, dtype=dtype, device=device)

    cukiln.torch.op("tests::everything", everything, mutates=["b", "c"], fake=everything)
    assert str(torch.ops.tests.everything.default._schema) == (
        "tests::everything(Tensor a, Tensor(b!)? b, Tensor(c!)[] c, SymInt d, float? e, bool f, SymInt[] g, str h)"
        " -> (Tensor, Tensor)"
    )
    operator = cukiln.torch.op("tests::factory", factory, fake=factory)
    for call in (operator, torch.ops.tests.factory):
        torch.testing.assert_close(call(torch.int8, torch.device("cpu")), torch.ones(2, dtype=torch.int8))


@compiles_mutated_lists
def test_it_passes_opcheck(exp):
    add = cukiln.torch.op("tests::add_into", add_into, mutates=["outs"])
    results = [
        torch.library.opcheck(exp, (trained_strided(), 0.5)),
        torch.library.opcheck(add, ([torch.ones(3), torch.ones(3)], torch.ones(3), [1, 2])),
    ]
    assert {outcome for result in results for outcome in result.values()} == {"SUCCESS"}


@pytest.mark.parametrize("is_dispatched", [False, True])
def test_a_backward_that_uses_the_output_passes_gradcheck_twice(exp, is_dispatched):
    call, x = torch.ops.tests.exp if is_dispatched else exp, trained_strided()
    assert torch.autograd.gradcheck(call, (x, 0.5), check_batched_grad=True)
    assert torch.autograd.gradgradcheck(call, (x, 0.5))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("dynamic", [False, True])
def test_compiled_it_gives_torchs_results_and_gradients(exp, backend, dynamic):
    def step(run):
        y = run(x)
        return y, torch.autograd.grad(y.square().sum(), x)

    x = trained_strided()
    model = torch.compile(
        lambda x: exp(x.sin().t()) * exp(x, scale=3).t(), fullgraph=True, backend=backend, dynamic=dynamic
    )
    torch.testing.assert_close(step(model), step(lambda x: (2 * x.sin() + 3 * x).exp().t()))


@compiles_mutated_lists
@pytest.mark.parametrize("backend", [None, *BACKENDS])
def test_it_mutates_a_list_and_autograd_notices(backend):
    add = cukiln.torch.op("tests::add_into", add_into, mutates=["outs"])
    weight, saved, rows = torch.ones(3, requires_grad=True), torch.ones(3), torch.zeros(2, 3)
    loss = (weight * saved).sum()

    def model(saved, rows):
        add([saved, rows[1]], None, (2, 5))

    (torch.compile(model, fullgraph=True, backend=backend) if backend else model)(saved, rows)
    assert (saved.tolist(), rows.tolist()) == ([3] * 3, [[0] * 3, [5] * 3])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with pytest.raises(cukiln.ArgumentError, match="`outs` requires grad"):
        add([weight], None, [1])


def test_a_backward_may_be_an_operator_and_an_output_an_integer():
    def largest(x: Tensor) -> tuple[Tensor, Tensor]:
        return torch.tensor(array(x).max(1)), torch.tensor(array(x).argmax(1))

    def scatter(dy: Tensor, places: Tensor, width: int) -> Tensor:
        return torch.tensor(np.eye(width)[array(places)] * array(dy)[:, None])

    back = cukiln.torch.op("tests::scatter", scatter, fake=lambda dy, places, width: dy.new_empty(dy.shape[0], width))
    operator = cukiln.torch.op(
        "tests::largest",
        largest,
        fake=lambda x: (x.new_empty(x.shape[0]), x.new_empty(x.shape[0], dtype=torch.int64)),
        backward=lambda dy, dplaces, x, y, places: back(dy, places, x.shape[1]),
        save_outputs=True,
    )
    x = trained_strided()
    for model in (operator, torch.compile(lambda x: operator(x), fullgraph=True, backend="aot_eager")):
        found, expected = (torch.autograd.grad(y[0].square().sum(), x) for y in (model(x), x.max(1)))
        torch.testing.assert_close(found, expected)
    (dx,) = torch.autograd.grad(operator(x)[0].square().sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="tests::scatter has no derivative"):
        dx.sum().backward()


def test_a_list_of_tensors_never_loses_its_gradient_silently():
    def total(terms: list[Tensor]) -> Tensor:
        return torch.tensor(sum(map(array, terms)))

    operator = cukiln.torch.op("tests::total", total, fake=lambda terms: torch.empty_like(terms[0]))
    assert operator([torch.ones(2), torch.ones(2)]).tolist() == [2, 2]
    with pytest.raises(cukiln.ArgumentError, match="`terms` requires grad"):
        operator([torch.ones(2), torch.ones(2, requires_grad=True)])


def test_forward_mode_is_refused_and_not_taken_for_zero(exp):
    x = torch.rand(3)
    with forward_ad.dual_level():
        torch.testing.assert_close(exp(x), (2 * x).exp())
        with pytest.raises(cukiln.ArgumentError, match="`x` has a tangent"):
            exp(forward_ad.make_dual(x, x))

    def inside_grad(x):
        return torch.func.grad(lambda weight: (weight * exp(x)).sum())(torch.ones(3))

    for function in (exp, torch.func.vmap(exp), inside_grad):
        with pytest.raises(cukiln.ArgumentError, match="`x` has a tangent"):
            torch.func.jvp(function, (x,), (x,))
    with pytest.raises(Exception, match="`x` has a tangent"):
        torch.compile(lambda x: torch.func.jvp(lambda x: exp(x), (x,), (x,)), fullgraph=True, backend="aot_eager")(x)


@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_torch_func_gives_the_right_result_or_an_error(exp):
    x = torch.rand(2, 3, requires_grad=True)
    expected = (2 * x).exp()
    for transform in (torch.func.vmap, torch.func.functionalize):
        torch.testing.assert_close(transform(exp)(x.detach()), expected)
    torch.testing.assert_close(torch.autograd.grad(torch.func.vmap(exp)(x).sum(), x)[0], 2 * expected)
    for transform in (torch.func.grad, torch.func.jacrev, torch.func.hessian):
        with pytest.raises(cukiln.ArgumentError, match=r"torch.func cannot differentiate tests::exp|has a tangent"):
            transform(lambda x: exp(x).sum())(x.detach())


@pytest.mark.parametrize("backend", [None, *BACKENDS])
@pytest.mark.parametrize(("autocast", "dtype"), [(False, torch.float16), (True, torch.bfloat16), (torch.float32,) * 2])
def test_autocast_casts_what_is_only_read(autocast, dtype, backend):
    def square(x: Tensor) -> Tensor:
        return x @ x if autocast else x * x

    def store(out: Tensor, x: Tensor) -> None:
        out.fill_(x.dtype == dtype)

    options = {"fake": torch.empty_like, "backward": lambda dy, x: 4 * dy}
    squared = cukiln.torch.op("tests::square", square, autocast=autocast, **options)
    stored = cukiln.torch.op("tests::store", store, mutates=["out"], autocast=autocast)

    def model(out, x):
        stored(out, x.detach())
        return squared(x), squared(x.double())

    x, out = torch.ones(2, 2, dtype=torch.float16, requires_grad=True), torch.zeros(1, dtype=torch.float16)
    assert squared(x).dtype == torch.float16
    with torch.autocast("cpu", torch.bfloat16):
        y, wide = (torch.compile(model, fullgraph=True, backend=backend) if backend else model)(out, x)
    assert (y.dtype, wide.dtype, out.item()) == (dtype, torch.float64, 1)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), x)[0], torch.full_like(x, 4))


def test_compiled_calls_of_a_random_function_stay_apart():
    def mask(x: Tensor) -> Tensor:
        return torch.empty_like(x).bernoulli_(0.5)

    operator = cukiln.torch.op("tests::mask", mask, fake=torch.empty_like, random=True)
    model = torch.compile(
        lambda x: x * (operator(x.detach()) + 2 * operator(x.detach())), fullgraph=True, backend="aot_eager"
    )
    assert model(torch.ones(1000, requires_grad=True)).unique().tolist() == [0, 1, 2, 3]


def test_a_module_that_holds_it_is_copied_and_pickled(exp):
    module = torch.nn.Linear(2, 2)
    module.activation = exp
    for twin in (copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        assert twin.activation is exp
        assert twin.weight is not module.weight


def test_another_process_imports_the_module_that_defines_it_or_says_what_is_missing(tmp_path, monkeypatch):
    definition = """
import cukiln, torch
def double(x: torch.Tensor) -> torch.Tensor:
    return 2 * x
def define(name):
    return cukiln.torch.op(name, double, fake=torch.empty_like)
at_import = define("tests::at_import")
"""
    write(tmp_path / "doubling.py", definition)
    monkeypatch.syspath_prepend(tmp_path)
    import doubling

    first, second = pickle.dumps(doubling.at_import), pickle.dumps(doubling.define("tests::later"))
    code = f"import pickle, torch\nprint(pickle.loads({first})(torch.ones(1)).item())\n"
    code += f"try: pickle.loads({second})\nexcept cukiln.ArgumentError as error: print(error)"
    result, error = python(code).stdout.splitlines()
    assert (result, "tests::later is pickled by its name" in error) == ("2.0", True)


def test_a_replaced_operator_calls_the_new_one_and_keeps_the_backward_of_earlier_calls(exp):
    def negate(x: Tensor, scale: float) -> Tensor:
        return -x

    x = torch.ones(2, requires_grad=True)
    earlier = exp(x)
    cukiln.torch.op("tests::exp", negate, fake=allocate_like_first, backward=lambda dy, x, scale: (-dy, None))
    torch.testing.assert_close(torch.autograd.grad(earlier.sum() + exp(x).sum(), x)[0], 2 * (2 * x).exp() - 1)


@pytest.mark.parametrize(
    ("values", "keywords", "cause"),
    [
        ((), {"scale": 1.0}, "got no `x`"),
        ((1, 2, 3), {}, "got 3 values"),
        ((1,), {"x": 1}, "got `x` twice"),
        ((1,), {"size": 1}, "has no `size`"),
    ],
)
def test_a_call_with_the_wrong_arguments_is_refused(exp, values, keywords, cause):
    with pytest.raises(cukiln.ArgumentError, match=rf"tests::exp\(x, scale\) {cause}"):
        exp(*values, **keywords)


def test_a_trained_tensor_that_is_no_input_is_refused():
    weight = torch.ones(2, requires_grad=True)

    def weighted(x: Tensor) -> Tensor:
        return x * weight

    with pytest.raises(cukiln.ArgumentError, match="requires grad and is not an input"):
        cukiln.torch.op("tests::weighted", weighted, fake=torch.empty_like)(torch.ones(2))


@pytest.mark.parametrize("is_dispatched", [False, True])
@pytest.mark.parametrize(
    ("results", "cause"),
    [
        (lambda x: (x.clone(), x[1:]), "shares memory"),
        (lambda x: x.clone().unbind(), "shares memory"),
        (lambda x: [x.clone(), x.clone()], "must return a tuple of 2 tensors"),
        (lambda x: (x.clone(), None), "returned a NoneType"),
    ],
)
def test_results_that_a_graph_would_get_wrong_are_refused(results, cause, is_dispatched):
    def function(x: Tensor) -> tuple[Tensor, Tensor]:
        return results(x)

    operator = cukiln.torch.op("tests::wrong", function, fake=results)
    with pytest.raises(cukiln.ArgumentError, match=cause):
        (torch.ops.tests.wrong if is_dispatched else operator)(torch.ones(2))


def written_as(head):
    names = {"Tensor": Tensor}
    exec(f"def function{head}: pass", names)
    return names["function"]


@pytest.mark.parametrize(
    ("head", "options", "cause"),
    [
        ("(x) -> Tensor", {}, "`x` must be annotated .* no annotation"),
        ("(x: dict) -> Tensor", {}, "`x` must be annotated .* It has <class 'dict'>"),
        ("(x: list[Tensor] | None) -> Tensor", {}, "All but a list of tensors may add"),
        ("(x: 'Missing') -> Tensor", {}, "'Missing' is not defined"),
        ("(*x: Tensor) -> Tensor", {}, "`x` is variadic"),
        ("(x: Tensor)", {}, "the result must be annotated"),
        ("(x: Tensor) -> tuple[Tensor, int]", {}, "the result must be annotated"),
        ("(x: Tensor) -> Tensor", {}, "needs `fake`"),
        ("(x: Tensor) -> None", {}, "no effect"),
        ("(x: Tensor, n: int) -> None", {"mutates": ["n"]}, "`mutates` names n"),
        ("(x: Tensor) -> None", {"mutates": "x"}, "a list of names"),
        ("(x: Tensor) -> None", {"mutates": ["x"], "backward": print}, "mutates nothing"),
        ("(x: list[Tensor]) -> Tensor", {"fake": print, "backward": print}, "no list of tensors"),
        ("(x: list[Tensor]) -> None", {"mutates": ["x"], "random": True}, "cannot mutate a list"),
        ("(x: Tensor) -> Tensor", {"outputs": {}}, "takes no `launch`, `outputs` or `derived`"),
        ("(x: Tensor) -> Tensor", {"save_outputs": True}, "no `backward`"),
        ("(x: Tensor) -> Tensor", {"autocast": torch.int8}, "`autocast` must be"),
        ("(x: Tensor) -> Tensor", {"fake": print, "name": "plain"}, 'must be like "mylib::saxpy"'),
    ],
)
def test_a_declaration_that_cannot_work_is_refused(head, options, cause):
    with pytest.raises(cukiln.ArgumentError, match=cause):
        cukiln.torch.op(**{"name": "tests::refused", **options}, kernel=written_as(head))
