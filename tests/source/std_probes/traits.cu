// clang-format off
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <functional>
#include <iterator>
#include <limits>
#include <ratio>
#include <type_traits>
#include <utility>
#include "probes.h"
using namespace std;

enum Plain { plain };
enum class Scoped : unsigned char {};
enum Negative { negative = -1 };
enum Stated : int { stated };
enum Wide { wide = 1L << 40 };
union Union { int i; float f; };
struct Abstract { HD virtual void f() = 0; };
struct Derived : Padded { float x; HD int get(int) const noexcept; };
struct Throws { HD Throws() noexcept(false); HD Throws(const Throws&); HD ~Throws() noexcept(false); };
struct Converts { HD operator int() const; };
struct Number { HD constexpr Number(int n = 0) : n(n) {} HD constexpr bool operator<(Number o) const { return n < o.n; }
                HD constexpr bool operator>(Number o) const { return n > o.n; } int n; };
struct Functor { HD float operator()(int) const; HD char operator()(int, int) noexcept; };
struct Cursor { using iterator_category = forward_iterator_tag; using value_type = short; using difference_type = int;
                using pointer = short*; using reference = short&; };
namespace std { template <> struct is_floating_point<Number> : true_type {}; }
namespace std { template <> struct common_type<Number, float> { using type = double; }; }

template <class T> HD constexpr double category() {
  return bits(is_void<T>::value, is_integral<T>::value, is_floating_point<T>::value, is_array<T>::value, is_enum<T>::value,
              is_union<T>::value, is_class<T>::value, is_function<T>::value, is_pointer<T>::value,
              is_lvalue_reference<T>::value, is_rvalue_reference<T>::value, is_member_object_pointer<T>::value,
              is_member_function_pointer<T>::value, is_fundamental<T>::value, is_arithmetic<T>::value, is_scalar<T>::value,
              is_object<T>::value, is_compound<T>::value, is_reference<T>::value, is_member_pointer<T>::value,
              is_const<T>::value, is_volatile<T>::value, is_signed<T>::value, is_unsigned<T>::value,
              is_null_pointer<T>::value, is_trivial<T>::value, is_trivially_copyable<T>::value, is_standard_layout<T>::value,
              is_empty<T>::value, is_polymorphic<T>::value, is_abstract<T>::value, has_virtual_destructor<T>::value,
              is_default_constructible<T>::value, is_copy_constructible<T>::value, is_move_constructible<T>::value,
              is_copy_assignable<T>::value, is_move_assignable<T>::value, is_destructible<T>::value,
              is_trivially_default_constructible<T>::value, is_trivially_copy_constructible<T>::value,
              is_trivially_move_assignable<T>::value, is_trivially_destructible<T>::value,
              is_nothrow_default_constructible<T>::value, is_nothrow_copy_constructible<T>::value,
              is_nothrow_move_assignable<T>::value, is_nothrow_destructible<T>::value
#if __cplusplus >= 201703L
              , is_aggregate_v<T>, is_swappable_v<T>, is_nothrow_swappable_v<T>, is_final_v<T>,
              has_unique_object_representations_v<T>
#endif
  );
}
template <class A, class B> HD constexpr double related() {
  return bits(is_same<A, B>::value, is_base_of<A, B>::value, is_convertible<A, B>::value, is_convertible<B, A>::value,
              is_constructible<A, B>::value, is_trivially_constructible<A, B>::value, is_nothrow_constructible<A, B>::value,
              is_assignable<A, B>::value, is_trivially_assignable<A, B>::value
#if __cplusplus >= 202002L
              , is_nothrow_convertible_v<B, A>, convertible_to<A, B>, derived_from<B, A>, common_with<A, B>,
              common_reference_with<A, B>, assignable_from<A, B>, equality_comparable_with<A, B>, totally_ordered_with<A, B>,
              three_way_comparable_with<A, B>, constructible_from<A, B>
#endif
  );
}
template <class T, class L = numeric_limits<T>> HD constexpr double kind() {
  return bits(L::is_specialized, L::is_signed, L::is_integer, L::is_exact, L::has_infinity, L::has_quiet_NaN,
              L::has_signaling_NaN, L::has_denorm_loss, L::is_iec559, L::is_bounded, L::is_modulo, L::traps,
              L::tinyness_before) * 1e9 + L::has_denorm * 1e8 + L::round_style * 1e7 + L::radix * 1e6 + L::digits * 1e3 +
         L::digits10 * 25 + L::max_digits10;
}
template <class T, class L = numeric_limits<T>> HD constexpr double exponents() {
  return ((L::min_exponent * 1e5 + L::max_exponent) * 1e4 + L::min_exponent10) * 1e4 + L::max_exponent10;
}
template <class T, class L = numeric_limits<T>> HD constexpr double range() {
  return double(L::max()) * 3 + double(L::min()) + double(L::lowest()) / 4 + double(L::epsilon()) + double(L::infinity());
}
template <class, class = void> struct HasType : false_type {};
template <class T> struct HasType<T, decltype(void(sizeof(Code<typename T::type>)))> : true_type {};
template <class, class = void> struct HasValueType : false_type {};
template <class T> struct HasValueType<T, decltype(void(sizeof(typename T::value_type)))> : true_type {};
template <class, class = void> struct Complete : false_type {};
template <class T> struct Complete<T, decltype(void(sizeof(T)))> : true_type {};
#if __cplusplus >= 202002L
struct Walker { using value_type = short; using difference_type = int; HD short& operator*() const; HD Walker& operator++();
                HD Walker operator++(int); HD bool operator==(const Walker&) const; };
struct Sink { HD Sink& operator*(); HD Sink& operator++(); HD Sink& operator++(int); };
template <class T> HD constexpr double models() {
  return bits(integral<T>, signed_integral<T>, unsigned_integral<T>, floating_point<T>, destructible<T>,
              default_initializable<T>, move_constructible<T>, copy_constructible<T>, movable<T>, copyable<T>, semiregular<T>,
              regular<T>, equality_comparable<T>, totally_ordered<T>, three_way_comparable<T>, input_iterator<T>,
              output_iterator<T, int>, forward_iterator<T>, bidirectional_iterator<T>, random_access_iterator<T>,
              contiguous_iterator<T>, weakly_incrementable<T>, is_bounded_array_v<T>, is_unbounded_array_v<T>);
}
#endif

extern "C" __global__ void k(double* o, const float* x) {
  CONSTANT(category<void>())
  CONSTANT(category<const void>())
  CONSTANT(category<bool>())
  CONSTANT(category<char>())
  CONSTANT(category<wchar_t>())
  CONSTANT(category<char16_t>())
  CONSTANT(category<unsigned long long>())
  CONSTANT(category<const volatile int>())
  CONSTANT(category<float>())
  CONSTANT(category<long double>())
  CONSTANT(category<__int128>())
  CONSTANT(category<unsigned __int128>())
  CONSTANT(category<nullptr_t>())
  CONSTANT(category<int*>())
  CONSTANT(category<int* const>())
  CONSTANT(category<int&>())
  CONSTANT(category<const int&>())
  CONSTANT(category<int&&>())
  CONSTANT(category<int[3]>())
  CONSTANT(category<const int[2][3]>())
  CONSTANT(category<int[]>())
  CONSTANT(category<int(int)>())
  CONSTANT(category<int(int) const>())
  CONSTANT(category<int (*)()>())
  CONSTANT(category<int (&)()>())
  CONSTANT(category<int Derived::*>())
  CONSTANT(category<decltype(&Derived::get)>())
  CONSTANT(category<Plain>())
  CONSTANT(category<Scoped>())
  CONSTANT(category<Union>())
  CONSTANT(category<Empty>())
  CONSTANT(category<Final>())
  CONSTANT(category<Padded>())
  CONSTANT(category<Copied>())
  CONSTANT(category<MoveOnly>())
  CONSTANT(category<Ended>())
  CONSTANT(category<Explicit>())
  CONSTANT(category<Abstract>())
  CONSTANT(category<Throws>())
  CONSTANT(category<Number>())
  CONSTANT(category<const Number>())
  CONSTANT(category<__half>())
  CONSTANT(category<__half2>())
  CONSTANT(category<__nv_bfloat16>())
  CONSTANT(category<float4>())
  CONSTANT(category<dim3>())
  CONSTANT(category<Ended[2]>())
  CONSTANT(related<int, float>())
  CONSTANT(related<int&, long>())
  CONSTANT(related<const int&, int>())
  CONSTANT(related<int&&, int&>())
  CONSTANT(related<Padded, Derived>())
  CONSTANT(related<Padded&, Derived&>())
  CONSTANT(related<Padded*, Derived*>())
  CONSTANT(related<void, void>())
  CONSTANT(related<void, int>())
  CONSTANT(related<Explicit, int>())
  CONSTANT(related<int, Converts>())
  CONSTANT(related<int[2], int*>())
  CONSTANT(related<int(int), int (*)(int)>())
  CONSTANT(related<bool, nullptr_t>())
  CONSTANT(related<Scoped, int>())
  CONSTANT(related<Plain, int>())
  CONSTANT(related<__half, float>())
  CONSTANT(related<__half&, __half>())
  CONSTANT(related<MoveOnly, MoveOnly&>())
  CONSTANT(related<Copied&, Copied>())
  CONSTANT(related<Abstract, Abstract>())
  CONSTANT(related<Throws, Throws>())
  TYPE(decay<const int&>::type)
  TYPE(decay<const int[3]>::type)
  TYPE(decay<int(int)>::type)
  TYPE(decay<int (&)[2]>::type)
  TYPE(decay<volatile float*const>::type)
  TYPE(remove_cv<const volatile int>::type)
  TYPE(remove_const<const int*>::type)
  TYPE(remove_volatile<const volatile int>::type)
  TYPE(remove_pointer<const int* const>::type)
  TYPE(remove_reference<const int&&>::type)
  TYPE(remove_extent<short[2][3]>::type)
  TYPE(remove_all_extents<const short[][3]>::type)
  TYPE(add_pointer<int&>::type)
  TYPE(add_pointer<void>::type)
  TYPE(add_pointer<int(int)>::type)
  TYPE(add_lvalue_reference<void>::type)
  TYPE(add_lvalue_reference<int&&>::type)
  TYPE(add_rvalue_reference<int&>::type)
  TYPE(add_cv<int>::type)
  TYPE(add_const<int&>::type)
  TYPE(make_signed<char>::type)
  TYPE(make_unsigned<const char>::type)
  TYPE(make_signed<wchar_t>::type)
  TYPE(make_unsigned<wchar_t>::type)
  TYPE(make_signed<char16_t>::type)
  TYPE(make_unsigned<char32_t>::type)
  TYPE(make_unsigned<long long>::type)
  TYPE(make_signed<volatile unsigned long>::type)
  TYPE(make_signed<Scoped>::type)
  TYPE(make_unsigned<Plain>::type)
  TYPE(make_unsigned<Wide>::type)
  TYPE(underlying_type<Scoped>::type)
  TYPE(common_type<char, short>::type)
  TYPE(common_type<char, char>::type)
  TYPE(common_type<const int&>::type)
  TYPE(common_type<int, unsigned, long>::type)
  TYPE(common_type<long long, unsigned long>::type)
  TYPE(common_type<float, long>::type)
  TYPE(common_type<void, void>::type)
  TYPE(common_type<int*, const int*>::type)
  TYPE(common_type<const Number&, float>::type)
  TYPE(common_type<Converts, long>::type)
  TYPE(result_of<Functor(int)>::type)
  TYPE(result_of<Functor&(int, char)>::type)
  TYPE(result_of<float Derived::*(Derived&)>::type)
  TYPE(result_of<float Derived::*(const Derived*)>::type)
  TYPE(result_of<float Derived::*(Derived)>::type)
  TYPE(result_of<float Derived::*(reference_wrapper<Derived>)>::type)
  TYPE(result_of<decltype(&Derived::get)(Derived*, int)>::type)
  TYPE(tuple_element<1, const pair<int, float>>::type)
  TYPE(tuple_element<0, volatile pair<int&, float>>::type)
  TYPE(iterator_traits<const int*>::value_type)
  TYPE(iterator_traits<const int*>::reference)
  TYPE(iterator_traits<Cursor>::difference_type)
  TYPE(reverse_iterator<const char*>::pointer)
  TYPE(move_iterator<int*>::reference)
  TYPE(decltype(declval<int>()))
  TYPE(decltype(move_if_noexcept(declval<Copied&>())))
  TYPE(decltype(plus<char>()(1, 2)))
  TYPE(less<int>::result_type)
  TYPE(unary_function<int, float>::argument_type)
  TYPE(decltype(numeric_limits<const short>::max()))
  TYPE(decltype(ratio<1>::num))
  CONSTANT(bits(HasType<common_type<int, int*>>(), HasType<common_type<>>(), HasType<underlying_type<int>>(), HasType<result_of<Functor()>>()))
  CONSTANT(bits(HasValueType<iterator_traits<int>>(), HasValueType<iterator_traits<Empty>>(), HasValueType<iterator_traits<Cursor>>()))
  CONSTANT(bits(Complete<tuple_size<Empty>>(), Complete<tuple_size<const Empty>>(), Complete<tuple_size<const pair<int, int>>>()))
  CONSTANT(bits(is_default_constructible<hash<int>>(), is_default_constructible<hash<Empty>>(), is_default_constructible<hash<Plain>>()))
  CONSTANT(rank<int[2][3]>::value * 100 + extent<int[2][3], 1>::value * 10 + extent<int[]>::value)
  CONSTANT(alignment_of<float4>::value)
  CONSTANT(sizeof(aligned_storage<5>::type) * 100 + alignof(aligned_storage<1>::type))
  CONSTANT(sizeof(aligned_storage<5, 4>::type))
  CONSTANT(sizeof(aligned_union<3, double, char[9]>::type))
  CONSTANT(ratio<6, -4>::num * 100 + ratio<6, -4>::den)
  CONSTANT(ratio<0, 5>::den)
  CONSTANT(ratio_add<ratio<1, 6>, ratio<1, 10>>::den)
  CONSTANT(ratio_subtract<milli, micro>::num)
  CONSTANT(ratio_multiply<exa, femto>::num)
  CONSTANT(ratio_divide<ratio<2, 3>, ratio<-4, 9>>::num)
  CONSTANT(bits(ratio_less<ratio<1, 3>, ratio<2, 5>>(), ratio_less<ratio<-1, 3>, ratio<-2, 5>>(), ratio_less<exa, atto>(), ratio_less_equal<kilo, kilo>()))
  CONSTANT(kind<bool>())
  CONSTANT(kind<char>())
  CONSTANT(kind<signed char>())
  CONSTANT(kind<unsigned char>())
  CONSTANT(kind<wchar_t>())
  CONSTANT(kind<char16_t>())
  CONSTANT(kind<char32_t>())
  CONSTANT(kind<short>())
  CONSTANT(kind<unsigned short>())
  CONSTANT(kind<int>())
  CONSTANT(kind<unsigned>())
  CONSTANT(kind<long>())
  CONSTANT(kind<unsigned long>())
  CONSTANT(kind<long long>())
  CONSTANT(kind<unsigned long long>())
  CONSTANT(kind<__int128>())
  CONSTANT(kind<unsigned __int128>())
  CONSTANT(kind<float>())
  CONSTANT(kind<const double>())
  CONSTANT(kind<long double>())
  CONSTANT(kind<__half>())
  CONSTANT(kind<__nv_bfloat16>())
  CONSTANT(kind<Plain>())
  CONSTANT(kind<int*>())
  CONSTANT(exponents<int>())
  CONSTANT(exponents<float>())
  CONSTANT(exponents<double>())
  CONSTANT(exponents<long double>())
  CONSTANT(exponents<__half>())
  CONSTANT(range<bool>())
  CONSTANT(range<char>())
  CONSTANT(range<signed char>())
  CONSTANT(range<unsigned char>())
  CONSTANT(range<wchar_t>())
  CONSTANT(range<char16_t>())
  CONSTANT(range<char32_t>())
  CONSTANT(range<short>())
  CONSTANT(range<unsigned short>())
  CONSTANT(range<int>())
  CONSTANT(range<unsigned>())
  CONSTANT(range<long>())
  CONSTANT(range<unsigned long>())
  CONSTANT(range<long long>())
  CONSTANT(range<Plain>())
  COMPUTED(numeric_limits<float>::min())
  COMPUTED(numeric_limits<float>::max())
  COMPUTED(numeric_limits<float>::lowest())
  COMPUTED(numeric_limits<float>::epsilon())
  COMPUTED(numeric_limits<float>::round_error())
  COMPUTED(numeric_limits<float>::infinity())
  COMPUTED(numeric_limits<float>::denorm_min())
  COMPUTED(numeric_limits<double>::min())
  COMPUTED(numeric_limits<double>::max())
  COMPUTED(numeric_limits<double>::lowest())
  COMPUTED(numeric_limits<double>::epsilon())
  COMPUTED(numeric_limits<double>::round_error())
  COMPUTED(numeric_limits<double>::infinity())
  COMPUTED(numeric_limits<double>::denorm_min())
  COMPUTED(__float_as_uint(numeric_limits<float>::quiet_NaN()))
  COMPUTED(__float_as_uint(numeric_limits<float>::signaling_NaN()))
  COMPUTED(__double_as_longlong(numeric_limits<double>::quiet_NaN()) >> 32)
  COMPUTED(__double_as_longlong(numeric_limits<double>::signaling_NaN()) >> 32)
  COMPUTED(__double2loint(numeric_limits<double>::signaling_NaN()))
  COMPUTED(long(numeric_limits<__int128>::max() >> 100))
  COMPUTED(long(numeric_limits<__int128>::min() >> 100))
  COMPUTED(numeric_limits<long>::max() % 1000)
  COMPUTED(numeric_limits<unsigned long>::max() % 1000)
#if __cplusplus >= 201703L
  TYPE(underlying_type<Plain>::type)
  TYPE(underlying_type<Wide>::type)
  TYPE(underlying_type_t<Negative>)
  TYPE(underlying_type_t<const Stated>)
  TYPE(invoke_result_t<Functor, int>)
  TYPE(invoke_result_t<plus<>, char, float>)
  TYPE(decltype(as_const(declval<int&>())))
  TYPE(make_integer_sequence<short, 3>::value_type)
  TYPE(decltype(conjunction<integral_constant<int, 2>, integral_constant<long, 4>>::value))
  CONSTANT(bits(is_invocable_v<Functor, int>, is_invocable_v<const Functor, int, int>, is_invocable_r_v<int, Functor, int>, is_invocable_r_v<int*, Functor, int>))
  CONSTANT(bits(is_nothrow_invocable_v<Functor, int>, is_nothrow_invocable_v<Functor, int, int>, is_invocable_r_v<void, Functor, int>, is_invocable_v<int>))
  CONSTANT(bits(conjunction_v<>, disjunction_v<>, negation_v<false_type>, disjunction_v<true_type, Abstract>, is_swappable_with_v<int&, long&>))
  CONSTANT(make_index_sequence<1001>::size())
  CONSTANT(is_same_v<make_integer_sequence<char, 5>, integer_sequence<char, 0, 1, 2, 3, 4>>)
#endif
#if __cplusplus >= 202002L
  CONSTANT(models<char8_t>())
  CONSTANT(models<int>())
  CONSTANT(models<float>())
  CONSTANT(models<int*>())
  CONSTANT(models<const int*>())
  CONSTANT(models<void*>())
  CONSTANT(models<int&>())
  CONSTANT(models<int[2]>())
  CONSTANT(models<Scoped>())
  CONSTANT(models<Empty>())
  CONSTANT(models<Copied>())
  CONSTANT(models<MoveOnly>())
  CONSTANT(models<Explicit>())
  CONSTANT(models<Throws>())
  CONSTANT(models<Number>())
  CONSTANT(models<reverse_iterator<int*>>())
  CONSTANT(models<pair<int, float>>())
  TYPE(remove_cvref_t<const int&>)
  TYPE(unwrap_ref_decay_t<const reference_wrapper<int>&>)
  TYPE(common_reference_t<int&, const int&>)
  TYPE(common_reference_t<int&&, int&>)
  TYPE(common_reference_t<int&&, const int&&>)
  TYPE(common_reference_t<int&, long&>)
  TYPE(common_reference_t<Padded&, Derived&>)
  TYPE(common_reference_t<int, char, float>)
  TYPE(iterator_traits<Walker>::reference)
  TYPE(iterator_traits<Walker>::pointer)
  TYPE(iterator_traits<Sink>::difference_type)
  CONSTANT(bits(is_same_v<iterator_traits<Walker>::iterator_category, forward_iterator_tag>, forward_iterator<Walker>, is_same_v<iterator_traits<Sink>::iterator_category, output_iterator_tag>))
  TYPE(iter_value_t<const short*>)
  TYPE(iter_difference_t<Cursor>)
  TYPE(iter_difference_t<unsigned>)
  TYPE(iter_reference_t<float*>)
  CONSTANT(bits(predicate<Functor, int>, invocable<Functor>, relation<less<>, int, float>, is_constant_evaluated()))
#endif
}
