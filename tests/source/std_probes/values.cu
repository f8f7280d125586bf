// clang-format off
#include <algorithm>
#include <array>
#include <bitset>
#include <chrono>
#include <complex>
#include <cstddef>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>
#if __cplusplus >= 201703L
#include <optional>
#include <string_view>
#include <variant>
#endif
#if __cplusplus >= 202002L
#include <bit>
#include <compare>
#include <numbers>
#include <span>
#endif
#include "probes.h"
using namespace std;

// Where a part lies in the whole.
template <class T, class Part> HD long offset(const T& whole, const Part& part) { return (const char*)&part - (const char*)&whole; }
template <class T> HD long word(const T& whole, int index) { return reinterpret_cast<const long*>(&whole)[index]; }
struct AfterPair : pair<int, char> { char c; };
struct AfterTuple : tuple<char, int> { char c; };
struct Range { int first, count; template <size_t I> HD int get() const { return I == 0 ? first : first + count; } };
struct Sum { template <class A, class B> HD constexpr double operator()(A a, B b) const { return a * 100 + b; } };
struct Size { template <class T> HD constexpr int operator()(T) const { return sizeof(T); } };
namespace std {
template <> struct tuple_size<Range> : integral_constant<size_t, 2> {};
template <size_t I> struct tuple_element<I, Range> { using type = int; };
}
#if __cplusplus >= 201703L
struct AfterOptional : optional<int> { char c; };
struct AfterVariant : variant<int> { char c; };
#endif
#if __cplusplus >= 202002L
struct Version { int major; float minor; auto operator<=>(const Version&) const = default; };
struct Ranked { int n; HD constexpr bool operator<(Ranked o) const { return n < o.n; } };
struct Counted { int* ends; HD constexpr Counted(int* ends) : ends(ends) {} HD constexpr ~Counted() { ++*ends; } };
template <class Order> HD constexpr double order(Order o) { return bits(o < 0, o == 0, o > 0, o <= 0, 0 <= o, is_same_v<Order, strong_ordering>, is_same_v<Order, weak_ordering>); }
#endif

extern "C" __global__ void k(double* o, const float* x) {
  const int five = x[7] / 100;
  LAYOUT(pair<int, int>)
  LAYOUT(pair<char, double>)
  LAYOUT(pair<Empty, int>)
  LAYOUT(pair<const int, int>)
  LAYOUT(pair<int&, float>)
  LAYOUT(pair<MoveOnly, int>)
  LAYOUT(pair<Ended, char>)
  LAYOUT(AfterPair)
  LAYOUT(tuple<>)
  LAYOUT(tuple<int>)
  LAYOUT(tuple<char, int, char>)
  LAYOUT(tuple<char, char, int>)
  LAYOUT(tuple<int, char, char>)
  LAYOUT(tuple<Empty>)
  LAYOUT(tuple<Empty, Other>)
  LAYOUT(tuple<Empty, int>)
  LAYOUT(tuple<int, Empty>)
  LAYOUT(tuple<const Empty, int>)
  LAYOUT(tuple<Empty, Empty, int>)
  LAYOUT(tuple<Empty, int, Empty>)
  LAYOUT(tuple<Final, int>)
  LAYOUT(tuple<char, Padded>)
  LAYOUT(tuple<Padded, char>)
  LAYOUT(tuple<tuple<>, int>)
  LAYOUT(tuple<tuple<Empty>, int>)
  LAYOUT(tuple<tuple<Empty>, Empty, int>)
  LAYOUT(tuple<char, tuple<char, int>>)
  LAYOUT(tuple<int&, const float>)
  LAYOUT(tuple<MoveOnly, int>)
  LAYOUT(tuple<int, MoveOnly>)
  LAYOUT(tuple<Copied, Ended>)
  LAYOUT(tuple<int&&>)
  LAYOUT(tuple<float4, char>)
  LAYOUT(AfterTuple)
  LAYOUT(array<int, 3>)
  LAYOUT(array<double, 0>)
  LAYOUT(array<Empty, 2>)
  LAYOUT(array<Copied, 1>)
  LAYOUT(array<const int, 2>)
  LAYOUT(complex<float>)
  LAYOUT(complex<double>)
  LAYOUT(complex<short>)
  LAYOUT(bitset<0>)
  LAYOUT(bitset<1>)
  LAYOUT(bitset<65>)
  LAYOUT(chrono::seconds)
  LAYOUT(chrono::duration<float>)
  LAYOUT(chrono::steady_clock::time_point)
  LAYOUT(reference_wrapper<int>)
  LAYOUT(reverse_iterator<int*>)
  LAYOUT(move_iterator<int*>)
  LAYOUT(plus<int>)
  LAYOUT(tuple<plus<int>, minus<int>, int>)
  LAYOUT(integral_constant<int, 1>)
  COMPUTED(pair<int, float>(five, x[1]).second)
  COMPUTED(make_pair(five, x[0]).first)
  COMPUTED(pair<double, long>(make_pair(x[0], x[1])).second)
  COMPUTED(pair<int*, int>(0, five).second)
  COMPUTED(pair<Copied, int>(Copied(1), 2).first.i)
  COMPUTED(bits(make_pair(1, x[3]) < make_pair(1, 2.f), make_pair(x[3], 1) < make_pair(1.f, 2), make_pair(1, five) >= make_pair(1, 5), make_pair(1, x[3]) <= make_pair(1, 2.f)))
  COMPUTED(real(complex<float>(x[0], x[1])) + imag(complex<double>(x[0], x[2])))
  COMPUTED(reinterpret_cast<const complex<float>*>(x)->imag())
  COMPUTED(bits(complex<float>(x[0]) == x[0], complex<float>(x[0], 1) != x[0]))
  CONSTANT(bits(is_convertible<pair<int, int>, pair<Explicit, int>>(), is_constructible<pair<Explicit, int>, int, int>(), is_convertible<pair<int, int>, tuple<long, float>>()))
  CONSTANT(bits(is_convertible<int, tuple<int>>(), is_convertible<int, tuple<Explicit>>(), is_constructible<tuple<int, int>, int>(), is_constructible<tuple<int&>>()))
  CONSTANT(bits(is_assignable<tuple<int&, int&>, pair<int, int>>(), is_assignable<tuple<const int>&, tuple<int>>(), is_nothrow_move_constructible<tuple<int, Copied>>()))
  CONSTANT(chrono::duration_cast<chrono::seconds>(chrono::milliseconds(-2500)).count())
  CONSTANT((chrono::seconds(2) + chrono::milliseconds(5)).count())
  CONSTANT((chrono::minutes(3) * 1.5).count() + chrono::hours(1) / chrono::seconds(7) + (chrono::seconds(7) % 4).count())
  CONSTANT(chrono::duration_cast<chrono::duration<float, ratio<1, 3>>>(chrono::duration<float, milli>(7.7f)).count())
  CONSTANT(bits(bitset<4>(0x1d).size() == 4, static_cast<const bitset<4>&>(bitset<4>(0x1d))[2], chrono::seconds(1) < chrono::milliseconds(1001)))
  TYPE(decltype(get<0>(declval<tuple<int&>>())))
  TYPE(decltype(get<0>(declval<const tuple<int&&>&>())))
  TYPE(decltype(get<1>(declval<const pair<int, char>>())))
  TYPE(decltype(get<0>(declval<array<int, 1>>())))
  TYPE(tuple_element<0, decltype(make_tuple(declval<reference_wrapper<int>>()))>::type)
  TYPE(tuple_element<2, decltype(tuple_cat(declval<tuple<int>>(), declval<pair<char, float&>>()))>::type)
  TYPE(array<int, 2>::const_iterator)
  TYPE(decltype(real(1)))
  TYPE(decltype(norm(1.f)))
  TYPE(decltype(min(1, 2)))
  TYPE(decltype(max({1, 2})))
  TYPE(chrono::nanoseconds::rep)
  TYPE(decltype(distance(x, x)))
#if __cplusplus >= 201402L
  const tuple<char, int, double, Empty, short> mixed(1, five, x[0], Empty(), 3);
  COMPUTED(offset(mixed, get<0>(mixed)) * 1e6 + offset(mixed, get<1>(mixed)) * 1e4 + offset(mixed, get<2>(mixed)) * 100 + offset(mixed, get<4>(mixed)))
  COMPUTED(get<0>(*reinterpret_cast<const tuple<float, float>*>(x)))
  COMPUTED(get<double>(mixed) + get<short>(mixed))
  COMPUTED(get<1>(tuple<int, float>()) + get<0>(tuple<long, double>(make_pair(five, x[1]))))
  COMPUTED(get<0>(get<0>(tuple<tuple<int>>(make_tuple(five)))))
  COMPUTED(get<3>(tuple_cat(make_tuple(1), tuple<>(), array<int, 2>{{2, 3}}, make_pair(five, 6))))
  COMPUTED(get<0>(make_tuple(Copied(1), 2)).i)
  COMPUTED(get<0>(forward_as_tuple(five, 1)) + get<float>(make_pair(1, x[1])))
  COMPUTED(bits(make_tuple(1, five) < make_tuple(1L, 6.0), make_tuple(x[3], 1) < make_tuple(1, 2), make_tuple(five) != make_tuple(5), tuple<>() >= tuple<>()))
  COMPUTED(min(x[3], x[0]))
  COMPUTED(min(x[0], x[3]))
  COMPUTED(max(x[3], x[0]))
  COMPUTED(max(x[8], 0.f))
  COMPUTED(min(x[0], x[1], greater<>()))
  COMPUTED(max({x[0], x[3], x[1]}))
  COMPUTED(min({x[3], x[2]}))
  COMPUTED(minmax(x[1], x[2]).first)
  COMPUTED(minmax({x[0], x[3], x[1], x[2], x[6]}).second)
  COMPUTED(min_element(x, x + 10) - x)
  COMPUTED(max_element(x + 3, x + 10) - x)
  COMPUTED(divides<int>()(17, five) + modulus<>()(17, five) + negate<float>()(x[0]) + bit_xor<int>()(five, 3) + logical_not<>()(five))
  COMPUTED((2min + 3s + 4ms).count())
  COMPUTED((minmax_element(x + 0, x + 3).first - x) * 100 + (minmax_element(x + 0, x + 3).second - x))
  COMPUTED((minmax_element(x + 0, x + 4).first - x) * 100 + (minmax_element(x + 0, x + 4).second - x))
  COMPUTED((minmax_element(x + 1, x + 6).first - x) * 100 + (minmax_element(x + 1, x + 6).second - x))
  COMPUTED((minmax_element(x + 2, x + 9).first - x) * 100 + (minmax_element(x + 2, x + 9).second - x))
  COMPUTED((minmax_element(x + 3, x + 10).first - x) * 100 + (minmax_element(x + 3, x + 10).second - x))
  COMPUTED((minmax_element(x + 0, x + 1).first - x) * 100 + (minmax_element(x + 0, x + 1).second - x))
  COMPUTED((minmax_element(x + 0, x + 0).first - x) * 100 + (minmax_element(x + 0, x + 0).second - x))
#endif
#if __cplusplus >= 201703L
  LAYOUT(optional<int>)
  LAYOUT(optional<char>)
  LAYOUT(optional<double>)
  LAYOUT(optional<Empty>)
  LAYOUT(optional<const int>)
  LAYOUT(optional<Padded>)
  LAYOUT(optional<Copied>)
  LAYOUT(optional<MoveOnly>)
  LAYOUT(optional<Ended>)
  LAYOUT(optional<optional<int>>)
  LAYOUT(optional<pair<int, int>>)
  LAYOUT(AfterOptional)
  LAYOUT(AfterVariant)
  LAYOUT(variant<int>)
  LAYOUT(variant<char, double>)
  LAYOUT(variant<monostate, char>)
  LAYOUT(variant<Copied, short>)
  LAYOUT(variant<MoveOnly, int>)
  LAYOUT(variant<Ended, float4>)
  LAYOUT(string_view)
  LAYOUT(byte)
  LAYOUT(nullopt_t)
  array<int, 4> four = {1, 2, five, 4};
  optional<int> some = five, none;
  const variant<char, int, float> held = x[1];
  constexpr string_view text = "one, two, one";
  const auto [begin_at, end_at] = Range{10, five};
  auto [number, reference] = tuple<int, int&>(1, four[0]);
  reference = 9;
  none = some;
  none = {};
  COMPUTED(begin_at * 100 + end_at + number)
  COMPUTED(four.front() * 1000 + four.back() * 100 + four.at(2))
  MISCOMPILED(*array{1, five}.rbegin() + *(array{1, five}.rend() - 1) * 10)
  MISCOMPILED(visit(Sum(), variant<char, int>(five), variant<int, long>(7L)))
  COMPUTED(size(four) + *begin(four) + cend(four)[-1] + (rend(four) - rbegin(four)) + empty(four) + data(four)[1])
  COMPUTED(bits(array<int, 0>().data() == nullptr, array{1, 2, 3}.size() == 3))
  CONSTANT([] { array<int, 2> a{}; return bits(a.rbegin() < a.rend(), a.rbegin() >= a.rend()); }())
  COMPUTED(apply(Sum(), make_pair(five, x[1])) + make_from_tuple<Padded>(tuple(five)).i + apply(Sum(), array{1, five}))
  COMPUTED(*some * 100 + none.value_or(7) * 10 + some.value())
  COMPUTED(word(pair<optional<int>, long>(some, 0), 0) & 0xffffffffff)
  COMPUTED(bits(some > none, none < 0, some == 5, 6 > some, none == nullopt, nullopt < some, some != optional(5L), none <= none, bool(make_optional(x[0]))))
  COMPUTED(optional<Padded>(in_place, five)->i + optional<Copied>(Copied(1))->i)
  COMPUTED(held.index() * 10 + get<float>(held) + (get_if<0>(&held) == nullptr) + holds_alternative<int>(held))
  COMPUTED(reinterpret_cast<const unsigned char*>(&held)[4])
  COMPUTED(visit(Size(), variant<char, double>(1.0)) + visit(Size(), held))
  COMPUTED(variant<float, long>(0).index() * 100 + variant<bool, const char*>("a").index() * 10 + variant<int, char>().index())
  COMPUTED(bits(held < decltype(held)(3.f), held > decltype(held)(7), held == held, monostate() <= monostate()))
  MISCOMPILED(*next("abcdefg", five) + *prev("abcdefg" + 6) + text.substr(five).find("one"))
  COMPUTED(word(text, 0))
  COMPUTED(clamp(x[3], 0.f, 1.f))
  COMPUTED(clamp(x[0], x[3], 1.f))
  COMPUTED(clamp(x[8], 0.f, 1.f))
  COMPUTED(clamp(five, 7, 2))
  MISCOMPILED(gcd(five * -6, 84u) * 1000 + lcm(five, -6) + gcd(0, 0))
  COMPUTED(to_integer<int>((byte(five) << 6 | ~byte(250)) ^ byte(1) >> 1))
  CONSTANT("one, two, one"sv.find("one", 1) * 1e4 + "one, two, one"sv.rfind("one", 9) * 100 + "one, two"sv.find_last_of(",w"))
  CONSTANT("abc"sv.find("") + "abc"sv.rfind("") * 10 + "abc"sv.find("", 3) * 100 + ("abc"sv.find('d') == text.npos) * 1e3 + (""sv.find_last_not_of('a') == text.npos) * 1e4)
  CONSTANT("aab"sv.find_first_not_of('a') + "abc"sv.substr(1, 5).size() * 10.0 + "a"sv.compare("abcd") * 100 + "\xff"sv.compare("a") * 1000)
  CONSTANT(bits("a"sv < "b", "ab" == "ab"sv, "b"sv >= "ab"sv))
  CONSTANT(chrono::round<chrono::seconds>(2500ms).count() * 100 + chrono::floor<chrono::seconds>(-1ms).count() * 10 + chrono::ceil<chrono::seconds>(1ms).count())
  TYPE(decltype(gcd(1, 2L)))
  TYPE(decltype(*move(some)))
  TYPE(decltype(get<0>(move(held))))
  TYPE(variant_alternative_t<1, decltype(held)>)
  TYPE(decltype(begin_at))
  TYPE(string_view::iterator)
#endif
#if __cplusplus >= 202002L
  LAYOUT(span<int>)
  LAYOUT(span<int, 3>)
  LAYOUT(span<int>::iterator)
  LAYOUT(strong_ordering)
  LAYOUT(partial_ordering)
  COMPUTED(order(Version{1, x[0]} <=> Version{1, x[1]}))
  COMPUTED(order(x[3] <=> x[0]))
  COMPUTED(order(five <=> 5))
  COMPUTED(order(pair(1, x[3]) <=> pair(1, 2.f)))
  COMPUTED(order(tuple(five, Ranked{1}) <=> tuple(5L, Ranked{0})))
  COMPUTED(order(four <=> array{9, 2, 5, 5}))
  COMPUTED(order(some <=> none))
  COMPUTED(order(none <=> 1.0))
  COMPUTED(order(held <=> held))
  COMPUTED(order(0 <=> (five <=> 6)))
  COMPUTED(order(compare_three_way()(five, 2)))
  CONSTANT(order("a"sv <=> "b"))
  COMPUTED(word(span(x, 3), 1))
  COMPUTED(span(four).subspan<1>().extent * 100 + span(four).last(2)[0] * 10 + span<const int>(four).first<1>().back())
  COMPUTED(*span(x, x + 3).begin() + span(x, 4).size_bytes() + (span(four).end() - span(four).begin()))
  MISCOMPILED(popcount(five * 0x01010101u) * 1e6 + countl_zero(uint8_t(five)) * 1e4 + countr_zero(five * 8ul) * 100 + countr_one(uint16_t(five)))
  MISCOMPILED(countr_zero(uint8_t(five - 5)) * 1e4 + countl_zero(five - 5ul) * 100 + countl_one(~0u << five))
  MISCOMPILED(bit_ceil(five + 0u) * 1e4 + bit_floor(five + 0u) * 100 + bit_width(five + 0ul) + has_single_bit(five - 1u))
  CONSTANT(rotl(uint8_t(5), 7) * 1e10 + rotr(5u, 33) + rotl(uint16_t(5), -1))
  COMPUTED(bit_cast<unsigned>(x[0]))
  COMPUTED(bits(cmp_less(-five, 1u), cmp_equal(-1, ~0u), cmp_greater_equal(1u, -five), in_range<uint8_t>(five * 60), in_range<unsigned>(-five), in_range<short>(five)))
  COMPUTED(midpoint(five, 8) * 1e4 + midpoint(8, five) * 100 + midpoint(int8_t(-128), int8_t(127)))
  COMPUTED(midpoint(x[0], x[1]))
  COMPUTED(midpoint(x[5] * 3e18f, x[5] * 2e18f))
  COMPUTED(midpoint(x, x + 5) - x)
  COMPUTED(lerp(x[0], x[1], x[6]))
  COMPUTED(lerp(x[2], x[1], x[6]))
  COMPUTED(lerp(x[1], x[0], x[1]))
  COMPUTED(lerp(x[0], x[1], x[3]))
  COMPUTED(lerp(1, five, x[6]))
  COMPUTED(norm(complex<float>(x[0], x[1])))
  COMPUTED(conj(complex<float>(x[0], x[1])).imag() + (-complex<double>(x[0], 1)).real())
  COMPUTED((complex<int>(five, 2) * complex<int>(3, 4) / complex<int>(1, 2) - 3).real())
  COMPUTED((five - complex<int>(1, 2)).imag())
  COMPUTED(invoke(&Padded::i, Padded(five)) + bind_front(Sum(), five)(2) + not_fn(Size())(1) + mem_fn(&Range::count)(Range{1, 2}) + cref(five).get())
  COMPUTED(to_array({1, five, 3})[1] + ssize(four) + *to_address(span(four).begin()))
  COMPUTED([&] { int a = 0; float b = 0; tie(a, b) = pair(five, x[1]); return a + b; }())
  COMPUTED([&] { tuple<int, Copied> a(1, 2), b(five, 4); a = b; swap(a, b); return get<0>(a) * 1e4 + get<1>(a).i; }())
  COMPUTED([&] { pair<int, float> a, b(five, 1); a = b; a.swap(b); return exchange(a.first, 2) * 10 + a.first; }())
  COMPUTED([&] { return pair<Padded, int>(piecewise_construct, tuple(five), tuple<>()).first.i; }())
  COMPUTED([&] { array<int, 2> a{1, 2}, b; b.fill(five); swap(a, b); return (a > b) + a[1]; }())
  COMPUTED([&] { int a[2] = {1, five}, b[2] = {3, 4}; swap(a, b); return b[1]; }())
  COMPUTED([&] { optional<Copied> a, b(five); a = b; a = b; b.reset(); swap(a, b); return b->i * 10 + a.has_value(); }())
  COMPUTED([&] { optional<long> a = some; a = none; a.emplace(five); a = 7; return *a; }())
  COMPUTED([&] { int ends = 0; { variant<int, Counted> a(in_place_index<1>, &ends); a = five; a.emplace<1>(&ends); } return ends; }())
  COMPUTED([&] { variant<int, Copied> a, b(Copied{five}); a = b; auto c = a; return get<1>(c).i; }())
  COMPUTED([&] { complex<float> z; z.real(x[0]); z.imag(x[1]); return z.real() - z.imag(); }())
  MISCOMPILED((complex<float>(five, 2) * complex<float>(3, 4) - 1.f).real() + (array{1, five} == array{1, 5}))
  CONSTANT((complex<double>(1, 2) * complex<double>(3, 4) + 1.0).real())
  CONSTANT(popcount(0xf0f0u) * 1e4 + countl_zero(1ul) * 100 + bit_ceil(uint8_t(9)))
  CONSTANT(int(endian::native))
  CONSTANT(bits("abc"sv.starts_with("ab"), "abc"sv.ends_with('b'), "a"sv.ends_with("ba"), is_pointer_v<span<int>::iterator>, is_convertible_v<span<int>, span<int, 2>>))
  CONSTANT(numbers::e - numbers::e_v<float>)
  CONSTANT(numbers::log2e - numbers::log2e_v<float>)
  CONSTANT(numbers::log10e - numbers::log10e_v<float>)
  CONSTANT(numbers::pi - numbers::pi_v<float>)
  CONSTANT(numbers::inv_pi - numbers::inv_pi_v<float>)
  CONSTANT(numbers::inv_sqrtpi - numbers::inv_sqrtpi_v<float>)
  CONSTANT(numbers::ln2 - numbers::ln2_v<float>)
  CONSTANT(numbers::ln10 - numbers::ln10_v<float>)
  CONSTANT(numbers::sqrt2 - numbers::sqrt2_v<float>)
  CONSTANT(numbers::sqrt3 - numbers::sqrt3_v<float>)
  CONSTANT(numbers::inv_sqrt3 - numbers::inv_sqrt3_v<float>)
  CONSTANT(numbers::egamma - numbers::egamma_v<float>)
  CONSTANT(numbers::phi - numbers::phi_v<float>)
#ifndef AGAINST_A_LATER_LIBRARY  // From libstdc++ 13 on, it is an int.
  TYPE(decltype(bit_width(1ul)))
#endif
  TYPE(decltype(lerp(1.f, 2.f, 1)))
  TYPE(decltype(ssize(four)))
  TYPE(decltype(span(as_const(four)))::element_type)
#endif
}
