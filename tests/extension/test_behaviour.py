"""Host code behaves the same with the light headers, with the real ones, and as torch's own builder builds it."""

import ctypes
import gc
import importlib.util
import itertools
import os
import pickle
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

SOURCES = sorted(map(str, Path(__file__).with_name("behaviour").glob("*.cc")))
FLAGS = {"extra_cflags": ["-fopenmp"], "extra_ldflags": ["-fopenmp"]}
#: A library of these sources that has been built elsewhere, which then is the only one that is tested.
PREBUILT = os.environ.get("BEHAVIOUR_LIBRARY")
BUILDERS = ["light", "python", *(pytest.param(name, marks=pytest.mark.full) for name in ("real", "torch"))]


def build(builder, folder):
    if builder == "torch":
        from torch.utils import cpp_extension

        return cpp_extension.load("behaviour_torch", SOURCES, build_directory=str(folder), **FLAGS)
    from cukiln import extension

    # With this macro, torch has none of the operators' symbols, as if another release had changed them all.
    flags = FLAGS | {"extra_cflags": ["-fopenmp", "-D_ops=absent"]} if builder == "python" else FLAGS
    headers = "real" if builder == "real" else "light"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUKILN_CACHE_DIR", str(folder / "cache"))
        patch.setenv("CUKILN_HOST_HEADERS", headers)
        module = extension.load(f"behaviour_{builder}", SOURCES, build_directory=folder, **flags)
    assert extension.explain(module).headers == headers
    return module


@pytest.fixture(scope="module", params=["prebuilt"] if PREBUILT else BUILDERS)
def m(request, tmp_path_factory):
    if not PREBUILT:
        return build(request.param, tmp_path_factory.mktemp(request.param))
    spec = importlib.util.spec_from_file_location(Path(PREBUILT).stem, PREBUILT)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def x():
    return torch.arange(1.0, 7.0).view(2, 3)


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        torch.testing.assert_close(one, other, rtol=0, atol=0, check_stride=True)
        assert one.requires_grad == other.requires_grad


@pytest.mark.full
@pytest.mark.parametrize(("release", "python"), [("2.4.1", "3.10"), ("2.16.0", "3.13")])
def test_one_library_serves_other_releases_of_torch_and_python(tmp_path, release, python):
    from install.test_installs import UV, find_python, run

    library = build("light", tmp_path).__file__
    other = tmp_path / "env" / "bin" / "python"
    run(UV, "venv", "--python", find_python(python), tmp_path / "env")
    run(UV, "pip", "install", "--python", other, f"torch=={release}", "numpy", "pytest", "setuptools")
    run(other, "-m", "pytest", "--noconftest", "-m", "not full", __file__, BEHAVIOUR_LIBRARY=library, PYTHONPATH=None)


def test_metadata(m, x):
    view = x.requires_grad_().double().t()[1:]
    assert m.metadata(view) == ((2, 2), [1, 3], 2, 4, 1, torch.float64, torch.device("cpu"), 8, 32, True, True)
    assert m.metadata(torch.empty((), device="meta", dtype=torch.int16))[5:8] == (torch.int16, torch.device("meta"), 2)
    assert m.undefined() == (None, 0)
    assert m.items(torch.tensor(2.5)) == (2, 2.5, True)
    assert "CPUFloatType{2,3}" in m.printed(x)
    assert m.math_sizes() == (4, 8)


@pytest.mark.parametrize("shape", [(2, 3, 4, 5), (2, 1, 4, 1), (1, 3, 1, 1), (2, 0, 2, 2), (2, 3, 1, 2, 2), (3, 2)])
def test_memory_formats(m, shape):
    formats = [torch.contiguous_format, torch.channels_last, torch.channels_last_3d]
    for order in itertools.permutations(range(len(shape))):
        whole = torch.empty(shape).permute(order)
        for tensor in (whole, whole[..., ::2], whole[:1].expand(2, *whole.shape[1:]) if len(whole) else whole):
            expected = [tensor.is_contiguous(memory_format=one) for one in formats]
            likely = [one for one in formats[1:] if torch.ops.aten.is_strides_like_format(tensor, one)]
            expected += [torch.ops.aten.is_non_overlapping_and_dense(tensor), [*likely, formats[0]][0]]
            assert list(m.formats(tensor)) == expected, (tensor.shape, tensor.stride())


def test_arithmetic_with_its_gradients(m, x):
    x, y = x.requires_grad_(), x.detach().flip(1).requires_grad_()
    three, seven = torch.full_like(y, 3), torch.full_like(y, 7)
    expected = [
        x + y,
        x - 1,
        2 - x,
        three / y,
        x * 2.5,
        seven % y,
        -x,
        x < y,
        x >= 2,
        x == 2,
        (x > 0) & (y > 1),
        x == y,
    ]
    expected += [((x + y) * 2 - 0.5) / y, x[1]]
    found = m.arithmetic(x, y)
    assert_same(found, expected)
    assert_same(*(torch.autograd.grad(results[-2].sum(), [x, y]) for results in (found, expected)))
    assert not m.without_grad(x).requires_grad
    assert torch.is_grad_enabled()


def test_operators_and_their_overloads(m, x):
    expected = [x.sum(), x.sum(1, True), x.sum(), x.var(1), x.std(0), x.var(unbiased=False), *x.max(1), x.sum(0)]
    expected += [torch.cat([x, x], 1), x, x.view(-1)[1::2], x.clamp(max=3), x // 2]
    expected += [torch.nn.functional.gelu(x, approximate="tanh"), x.tril(-1), x.char(), x.half(), x.double(), x]
    expected += [x.where(x > 2, 0), torch.zeros(2), x.t().contiguous(), x @ x.T]
    assert_same(m.operators(x), expected)


def test_factories(m):
    expected = [torch.zeros(2, 3), torch.ones(3).int(), torch.tensor([7, 7]), torch.tensor([True, True])]
    expected += [torch.arange(1.0, 4).double().requires_grad_(), torch.zeros(2).half()]
    expected += [torch.zeros(1, 2, 3, 4).to(memory_format=torch.channels_last), torch.zeros(3).long()]
    expected += [torch.tensor([1, 2]), torch.tensor([1.5, 2.5]), torch.tensor([3.0]), torch.tensor(4)]
    expected += [
        torch.tensor([1, 2]).int(),
        torch.arange(1.0, 7).view(2, 3),
        torch.arange(1.0, 7).as_strided((2, 2), (1, 3)),
    ]
    # Python's default device is no concern of C++ code.
    with torch.device("meta"):
        found = m.factories()
    assert_same(found, expected)


def test_tracers_keep_the_numbers_of_a_new_tensor(m, x):
    expected = x * 2 + torch.tensor([1, 2, 3])
    assert torch.equal(make_fx(m.with_literals)(x)(x), expected)
    if not hasattr(torch.jit, "trace"):
        return
    assert torch.equal(torch.jit.trace(lambda x: m.with_literals(x), x)(x), expected)
    assert torch.equal(torch.jit.trace(lambda x: m.with_vector(x), x)(x), expected - x)


def test_from_blob_ignores_a_memory_format(m, x):
    assert m.over_blob(x).flatten().tolist() == x.flatten().tolist()


def test_pybind11s_errors_are_runtime_errors(m):
    assert m.caught() == "a value"


def test_indexing(m, x):
    found = m.indexed(x)
    assert x.tolist() == [[1, 9, 0], [2, -1, 0]]
    assert_same(found, [x[::2, None], x[..., 1], x[[1, 0], 1:], x[True, ...]])


def test_identity_aliasing_and_lifetime(m, x):
    assert m.same(x) is x
    assert m.of_tensor(parameter := torch.nn.Parameter(x)) is parameter
    assert m.resized(y := torch.zeros(2)) == ((5, 3), 5, 2.0)
    assert y.shape == (5, 3)

    kept = torch.ones(2)
    kept.note = "kept"
    m.keep(kept)
    del kept
    gc.collect()
    kept = m.keep(None)
    assert (kept.note, kept._use_count()) == ("kept", 1)
    reference = weakref.ref(kept)
    del kept
    assert reference() is None


def test_subclasses_and_modes_see_what_they_would_of_c_code(m, x):
    from torch.utils._python_dispatch import TorchDispatchMode

    seen = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args, kwargs=None):
            seen.append(str(function))
            return function(*args, **kwargs or {})

    class Subclass(torch.Tensor):
        pass

    with Recorder():
        m.without_grad(x)
    assert seen == ["aten.mul.Scalar"]
    assert type(m.without_grad(x.as_subclass(Subclass))) is torch.Tensor


def test_dispatch_on_dtypes(m, x):
    for dtype in (torch.uint8, torch.int16, torch.int64, torch.float16, torch.bfloat16, torch.float64):
        assert m.dispatched_sum(x.to(dtype).t()) == 21
    with pytest.raises(NotImplementedError, match="\"sum\" not implemented for 'Bool'"):
        m.dispatched_sum(x.bool())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float8_e5m2, torch.float8_e4m3fn])
def test_narrow_floats_round_as_torchs_do(m, dtype):
    halves = torch.arange(-(2**15), 2**15).short().view(torch.float16).float()
    ties = halves.view(torch.int32) + 2**12
    noise = torch.randint(-(2**31), 2**31, (100_000,), generator=torch.Generator().manual_seed(0)).int()
    values = torch.cat([halves, *(bits.view(torch.float32) for bits in (ties, ties + 1, ties - 1, noise))])
    # Releases differ on what is too large for this one.
    values = values.clamp(-448, 448) if dtype == torch.float8_e4m3fn else values
    found = m.rounded(values, torch.empty_like(values, dtype=dtype))
    torch.testing.assert_close(found, values.to(dtype).float(), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(
    ("how", "kind", "message"),
    [
        ("check", RuntimeError, r"^got \[2, 3\] Float float cpu 1.5 torch.FloatTensor Strided$"),
        ("bare", RuntimeError, '^Expected how != "bare" to be true, but got false.'),
        ("index", IndexError, "^an index$"),
        ("value", ValueError, "^a value$"),
        ("type", TypeError, "^a type$"),
        ("assert", RuntimeError, r'^how != "assert" INTERNAL ASSERT FAILED at ".*tensors.cc":\d+, .*an assertion$'),
        ("error", RuntimeError, "^an error of 3$"),
        ("dimension", IndexError, r"^Dimension out of range \(expected to be in range of \[-2, 1\], but got 5\)$"),
        ("pointer", RuntimeError, "^expected scalar type Int but found Float$"),
        ("rank", RuntimeError, "^TensorAccessor expected 3 dims but tensor has 2$"),
        ("operator", IndexError, "index 9 out of range"),
        ("shape", RuntimeError, r"^shape '\[5\]' is invalid for input of size 6$"),
        ("overflow", RuntimeError, "without overflow"),
        ("undefined", RuntimeError, "^tensor does not have a device$"),
        ("options", RuntimeError, "requires_grad"),
        ("argument", ValueError, "^an argument$"),
        ("range", IndexError, "^a range$"),
        ("unallocated", RuntimeError, "its data is not allocated yet"),
        ("literal", RuntimeError, "without overflow"),
        ("literals", RuntimeError, "without overflow"),
        ("other", RuntimeError, "unknown exception"),
    ],
)
def test_exceptions(m, x, how, kind, message):
    # torch's wrapper translates the exceptions of the C++ library itself, and later releases keep an `IndexError`.
    is_flattened = how == "argument" or (how == "range" and torch.__version__ < "2.12")
    for function, expected in [(m.fail, kind), (m.fail_wrapped, RuntimeError if is_flattened else kind)]:
        with pytest.raises(Exception, match=message) as failure:
            function(how, x)
        assert failure.type is expected


def test_a_warning_is_pythons(m):
    with pytest.warns(UserWarning, match="warned 3"):
        m.warn(3)


def test_a_failed_call_catches_no_later_warning(m, x, capfd):
    with pytest.raises(RuntimeError, match="unknown exception"):
        m.fail_wrapped("other", x)
    # Where torch's C shim cannot warn, a light library warns through Python.
    shim = ctypes.CDLL(str(Path(torch.__file__).parent / "lib" / "libtorch_cpu.so"))
    if hasattr(shim, "aoti_torch_warn") or m.__name__ in ("behaviour_real", "behaviour_torch"):
        m.warn_unwrapped()
        assert "warned plainly" in capfd.readouterr().err
    else:
        with pytest.warns(UserWarning, match="warned plainly"):
            m.warn_unwrapped()


def test_generators(m):
    generator = torch.Generator().manual_seed(3)
    assert torch.equal(m.random(generator), torch.rand(3, generator=torch.Generator().manual_seed(3)))
    assert not torch.equal(m.random(generator), m.random(None))


class Indexable:
    def __index__(self):
        return 5


REFUSED = object()
#: By the rule of the pybind11 in torch's headers.
IS_INT_A_FLOAT = torch.__version__ >= "2.14"


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("of_int", [(True, 1), (np.int8(3), 3), (Indexable(), 5), (torch.tensor(2.5), 2), (np.float32(2.5), 2)]),
        ("of_int", [(value, REFUSED) for value in (2.0, 2**31, "1", None, torch.ones(2))]),
        ("of_size", [(2**64 - 1, 2**64 - 1), (Indexable(), 5), (-1, REFUSED), (2**64, REFUSED)]),
        (
            "of_float",
            [(1, 1.0), (0.1, float(np.float32(0.1))), (torch.tensor(2), 2.0), ("1", REFUSED), (None, REFUSED)],
        ),
        ("of_bool", [(None, False), (2, True), (0.0, False), (np.True_, True), ("a", REFUSED), ([], REFUSED)]),
        ("of_string", [("é\0", "é\0"), (b"a", "a"), (bytearray(b"b"), "b"), (1, REFUSED), (None, REFUSED)]),
        ("of_text", [("a", "a"), (None, None)]),
        ("of_list", [((1, 2), [1, 2]), (range(2), [0, 1]), (np.arange(2), [0, 1]), ({3}, [3]), (torch.Size([4]), [4])]),
        ("of_list", [("12", REFUSED), ([1.5], REFUSED), (1, REFUSED), ({1: 2}, REFUSED)]),
        ("of_sizes", [(torch.Size([2]), [2]), ([torch.tensor(3)], [3]), (range(2), REFUSED), (3, REFUSED)]),
        ("of_array", [((1, 2), [1.0, 2.0]), ([1], REFUSED)]),
        ("of_tuple", [([1, "a", (1, 0)], (1, "a", [True, False])), ((1, "a"), REFUSED)]),
        ("of_optional", [(None, None), (1, 1), ("1", REFUSED)]),
        ("of_tensor", [(None, REFUSED), (1.0, REFUSED), (np.ones(1), REFUSED)]),
        ("of_dtype", [(torch.bfloat16, torch.bfloat16), (torch.uint64, torch.uint64), (6, REFUSED)]),
        ("of_device", [(torch.device("cuda:3"),) * 2, (torch.device("meta"),) * 2, ("cpu", REFUSED)]),
        ("pick", [(1.0, 0), (1, 0 if IS_INT_A_FLOAT else 1), ("a", 2), (np.float32(1), 0), (None, REFUSED)]),
        ("strict", [(1.0, 1.0), (1, 1.0 if IS_INT_A_FLOAT else REFUSED)]),
    ],
)
def test_arguments_convert(m, name, pairs):
    for given, expected in pairs:
        if expected is REFUSED:
            with pytest.raises(TypeError, match=rf"(?s)^{name}\(\): incompatible function arguments.*Invoked with: "):
                getattr(m, name)(given)
        else:
            assert repr(getattr(m, name)(given)) == repr(expected)


def test_names_defaults_and_documentation(m):
    assert [m.named(1), m.named(1, 3, 4), m.named(c=5, a=6, d="y")] == ["120x", "134x", "625y"]
    for arguments, keywords in [((), {}), ((1, 2, 3, "y"), {}), ((1,), {"a": 1}), ((1,), {"e": 1})]:
        with pytest.raises(TypeError):
            m.named(*arguments, **keywords)
    assert (m.named.__name__, m.named.__module__) == ("named", m.__name__)
    assert m.named.__doc__.startswith("named(a: ") and m.named.__doc__.endswith(" -> str\n\nJoins them.\n")
    assert "Overloaded function.\n\n1. pick(arg0: " in m.pick.__doc__
    assert (m.__doc__, m.answer, m.inner.one(), m.inner.__name__) == ("Behaviour.", 42, 1, f"{m.__name__}.inner")


def test_threads(m, x):
    assert torch.equal(m.in_a_thread(x), x * 2)
    results, flag = [], torch.zeros(1)
    thread = threading.Thread(target=lambda: results.append(m.wait_for_signal(flag)))
    thread.start()
    # This thread could not go on if the other held the GIL.
    while flag.item() == 0:
        pass
    m.signal()
    thread.join()
    assert results[0].item() == 2


def test_enumerations(m, monkeypatch):
    # pickle imports the class by name, and torch's builder does not list its module.
    monkeypatch.setitem(sys.modules, m.__name__, m)
    assert (m.high, m.high.name, m.high.value, int(m.high), [0, 1][m.low]) == (m.Plain.high, "high", 4, 4, 1)
    assert (repr(m.low), str(m.low), repr(m.Plain(9))) == ("<Plain.low: 1>", "Plain.low", "<Plain.???: 9>")
    assert m.low == 1 and m.Scoped.right != 1 and m.Scoped.right != m.low and m.low != None  # noqa: E711
    assert {m.Scoped.right: 1}[m.other_side()] == 1
    assert list(m.Scoped.__members__) == ["left", "right"]
    assert pickle.loads(pickle.dumps(m.Scoped.right)) == m.Scoped.right
    assert not hasattr(m, "left")
    with pytest.raises(TypeError):
        m.other_side(0)


def test_classes(m, x):
    before = m.Counter.live()
    counter = m.Counter(start=3)
    assert counter.add() is counter
    counter.step.size, counter.tensor = 10, x
    assert (len(counter.add(count=2)), counter.twice, counter.name, m.Counter.__doc__) == (24, 48, "plain", "Counts.")
    assert counter.tensor is x
    assert (m.value_of(counter.copy().add()), m.value_of(counter), m.value_of(None)) == (25, 24, -1)
    for wrong, kind in [
        (m.Step, TypeError),
        (m.Counter, TypeError),
        (lambda: setattr(m.Counter(1), "name", ""), AttributeError),
    ]:
        with pytest.raises(kind):
            wrong()

    step = counter.step
    del counter
    assert (m.Counter.live(), step.size) == (before + 1, 10)
    del step

    class Derived(m.Counter):
        def __init__(self):
            super().__init__(7, "derived")
            self.more = 1

    assert m.value_of(Derived()) == 7
    assert m.Counter.live() == before

    m.swap_shared(m.Shared(5))
    assert m.swap_shared(shared := m.Shared(6)).value == 5
    assert m.swap_shared(None) is shared


def test_an_operator_passes_plain_values_and_keeps_no_tensor(m):
    ops = getattr(torch.ops, m.__name__)
    x = torch.zeros(2)
    assert ops.plain(x, None, None, False)[1:] == (None, 7, 7.0, True)
    same, *rest = ops.plain(x, -(2**63), -0.5, True)
    assert (same is x, x.tolist(), rest) == (True, [2, 2], [None, -(2**63), -0.5, False])
    assert ops.plain(x, 0, 0.0, True)[2:4] == (0, 0.0)
    results = [weakref.ref(x), weakref.ref(ops.scaled(x, bias=x))]
    del x, same
    assert [result() for result in results] == [None, None]


@pytest.mark.parametrize(
    ("kind", "error"),
    list(enumerate([IndexError, TypeError, NotImplementedError, RuntimeError, KeyError, IndexError, IndexError])),
)
def test_an_operator_raises_each_type_of_error(m, kind, error):
    with pytest.raises(error, match=r"no |out of range") as caught:
        getattr(torch.ops, m.__name__).fails(kind)
    assert caught.type is error


def test_registered_operators(m, x):
    ops = getattr(torch.ops, m.__name__)
    assert_same([ops.scaled(x), ops.scaled(x, 3, shift=0, bias=x)], [x * 2 + 1, x * 4])
    assert ops.scaled(x.to("meta")).is_meta
    assert [ops.cast(x.double()).dtype, ops.cast(x, torch.int8, "é").dtype] == [torch.float32, torch.int8]
    with pytest.raises(ValueError, match=r"^no factor$"):
        ops.scaled(x, 0)

    # The dispatcher of torch 2.4 itself takes no Scalar beyond int64.
    largest = 2**63 - 1 if torch.__version__ < "2.5" else 2**63
    assert (ops.checked(x, largest).tolist(), ops.checked(x.to("meta"), 1).shape) == (x.tolist(), (3, 2))
    # Recent releases of torch do not give the C++ library's exceptions their Python types here. Light headers do.
    keeps_type = torch.__version__ < "2.12" or m.__name__ not in ("behaviour_real", "behaviour_torch")
    with pytest.raises(ValueError if keeps_type else (ValueError, RuntimeError), match=r"^a negative limit$"):
        ops.checked(x, -1)

    ops.fill.some(list(x), 0, [1, 2])
    assert x.tolist() == [[0, 2, 3], [0, 0, 6]]

    assert str(ops.inferred.default._schema).endswith(
        "::inferred(Tensor _0, int[] _1, bool _2) -> (Tensor _0, float _1)"
    )
    tripled, number = ops.inferred(x.requires_grad_(), [6], True)
    assert (torch.autograd.grad(tripled.sum(), x)[0].tolist(), number) == ([[3] * 3] * 2, 1.5)
    compiled = torch.compile(lambda x: ops.scaled(x) + 1, backend="aot_eager", fullgraph=True)
    assert torch.equal(compiled(x.detach()), x * 2 + 2)
