"""Every test of a tensor in a grid of types and expressions is refused, or has the answer of torch's own headers."""

from pathlib import Path

import cukiln
import pytest
from oracle import needs_nvcc, nvcc_ptx, outcome, ptx_of, stores, torch_include_flag
from support import write

pytestmark = [needs_nvcc, pytest.mark.full]

HEAD = """#include <ATen/ATen.h>
#include <torch/csrc/stable/tensor.h>
#include <array>
#include <iterator>
#include <vector>
using namespace at;
template <class T> __device__ T& of();
struct Converts { __device__ operator const at::Tensor&() const; };
struct Buffer { __device__ const long* data() const; __device__ size_t size() const; };
struct TakesTensor { TakesTensor(const at::Tensor&); };
struct TakesSizes { TakesSizes(c10::ArrayRef<long>); };
"""

TYPES = [
    "at::Tensor",
    "const at::Tensor",
    "at::Tensor*",
    "torch::stable::Tensor",
    "c10::ArrayRef<long>",
    "std::vector<at::Tensor>",
    "Converts",
    "TakesTensor",
    "TakesSizes",
]

EXPRESSIONS = """
of<T>().numel()
of<T>().size()
of<T>().size(0)
of<T>().template data_ptr<float>()
of<T>().template accessor<float, 2>()
of<T>().template packed_accessor32<float, 2, at::RestrictPtrTraits>()
of<T>().template generic_packed_accessor<float, 2, at::RestrictPtrTraits, int>()
&T::numel
&T::front
static_cast<long (T::*)(long) const>(&T::size)
static_cast<void* (T::*)() const>(&T::data_ptr)
&T::template data_ptr<float>
of<T>().nothing()
of<T>().operator[](0)
&T::operator+=
of<T>()[0]
of<T>()+1
1+of<T>()
of<T>() == of<T>()
of<T>()<of<T>()
-of<T>()
~of<T>()
!of<T>()
of<T>()+=1
of<T>()=of<T>()
static_cast<T&&>(of<T>())=1
of<T>()++
*of<T>()
of<T>()->dim()
sizeof(T)
std::enable_if_t<std::is_nothrow_copy_constructible_v<T>, int>()
std::enable_if_t<std::is_nothrow_move_constructible_v<T>, int>()
std::enable_if_t<std::is_nothrow_copy_assignable_v<T>, int>()
std::enable_if_t<std::is_nothrow_move_assignable_v<T>, int>()
std::enable_if_t<std::is_trivially_destructible_v<T>, int>()
std::enable_if_t<std::is_trivially_default_constructible_v<T>, int>()
std::enable_if_t<std::is_nothrow_destructible_v<T>, int>()
std::enable_if_t<std::is_aggregate_v<T>, int>()
std::enable_if_t<std::is_convertible_v<std::nullptr_t, T>, int>()
std::enable_if_t<std::is_convertible_v<std::vector<long>, T>, int>()
std::enable_if_t<std::is_convertible_v<std::array<long, 2>, T>, int>()
std::enable_if_t<std::is_convertible_v<std::array<int, 2>, T>, int>()
std::enable_if_t<noexcept(T(1)), int>()
std::enable_if_t<alignof(T) == 8, int>()
T(of<void*>())
T(0)
of<T>()=1L
of<T>()=of<long>()
of<T>()={1L, 2L}
std::hash<T>()
of<T>()=of<const T>()
of<T>()={}
of<T>()=static_cast<T&&>(of<T>())
static_cast<at::Tensor (T::*)(long) const>(&T::operator[])
&T::operator[]
&T::operator~
&T::size
&T::data
of<T>().template item<float>()
of<T>().template packed_accessor64<float, 2>()
of<T>().template generic_packed_accessor<float, 2>()
of<T>().template const_data_ptr<float>()
of<T>().sizes()[0]
T::wrap_tensor_impl
std::enable_if_t<sizeof(T) == 8, int>()
std::enable_if_t<sizeof(T) == 16, int>()
alignof(T)
T()
T({})
T(nullptr)
T(1)
T{1, 2, 3}
T(of<Buffer>())
T(of<long*>(), 2)
T(of<T>())
T(of<Converts>())
new T
of<T>().~T()
typename T::value_type()
typename T::iterator()
typename T::size_type()
(typename T::reverse_iterator*)0
(typename T::TensorBase*)0
std::enable_if_t<std::is_same_v<typename T::value_type, long>, int>()
std::enable_if_t<noexcept(T()), int>()
std::enable_if_t<std::is_convertible_v<long, const T&>, int>()
std::enable_if_t<std::is_convertible_v<T&, const at::Tensor&>, int>()
std::size(of<T>())
std::begin(of<T>())
std::data(of<T>())
sum(of<T>())
sqrt(of<T>())
cat(of<T>())
add(of<T>(), 1)
_softmax(of<T>(), 0, false)
nothing(of<T>())
(T*)0+1
std::enable_if_t<__is_empty(T) == false, int>()
std::enable_if_t<__is_trivially_copyable(T), int>()
std::enable_if_t<__is_standard_layout(T), int>()
""".strip().splitlines()


def question(number):
    return f"""template <class T, class = decltype({EXPRESSIONS[number]})>
    constexpr __device__ int can{number}(int) {{ return 1; }}
    template <class T> constexpr __device__ int can{number}(...) {{ return 2; }}
    """


def answer_of_cukiln(number, subject):
    try:
        return outcome(ptx_of(HEAD + question(number) + stores(f"can{number}<{subject}>(0)"), "-std=c++17"))["o[0]"]
    except cukiln.CompileError:
        return None


def test_no_answer_differs_from_nvccs():
    numbers = range(len(EXPRESSIONS))
    grid = [(number, subject) for subject in TYPES for number in numbers]
    source = (
        HEAD + "".join(map(question, numbers)) + stores(*(f"can{number}<{subject}>(0)" for number, subject in grid))
    )
    flags = [torch_include_flag(), "-std=c++17", "--expt-relaxed-constexpr"]
    expected = outcome(nvcc_ptx(write(Path("k.cu").absolute(), source), flags))
    answers = [answer_of_cukiln(number, subject) for number, subject in grid]

    wrong = [
        (subject, EXPRESSIONS[number])
        for index, (number, subject) in enumerate(grid)
        if answers[index] not in (None, expected[f"o[{index}]"])
    ]
    assert wrong == []
    # Refusing everything would pass too.
    assert answers.count(None) < len(grid) / 2
