// Each line of a probe stores one number, at the index of that line. There are no expected values: nvcc gives them.
// clang-format off
#pragma once
#define CONSTANT(...) { constexpr double value = (__VA_ARGS__); o[__LINE__] = value; }
#define COMPUTED(...) o[__LINE__] = (__VA_ARGS__);
// nvcc leaves out of device code the library's calls of some of g++'s builtins, such as `memmove`, and its kernel then
// computes nonsense. Its constant expressions are right, so they are what ours is compared with at run time.
#ifdef __CUDACC_RTC__
#define MISCOMPILED(...) { const int five = x[7] / 100; COMPUTED(__VA_ARGS__) }
#else
#define MISCOMPILED(...) { constexpr int five = 5; CONSTANT(__VA_ARGS__) }
#endif
#define TYPE(...) CONSTANT(Code<__VA_ARGS__>::value)
#define LAYOUT(...) CONSTANT(layout<__VA_ARGS__>())
#define HD __host__ __device__

HD constexpr double bits() { return 1; }
template <class... Rest> HD constexpr double bits(bool first, Rest... rest) { return first + 2 * bits(rest...); }

// A number for each type.
template <class T> struct Code { static constexpr long value = 1000 + sizeof(T); };
template <class T> struct Code<const T> { static constexpr long value = Code<T>::value * 8 + 1; };
template <class T> struct Code<volatile T> { static constexpr long value = Code<T>::value * 8 + 2; };
template <class T> struct Code<const volatile T> { static constexpr long value = Code<T>::value * 8 + 3; };
template <class T> struct Code<T&> { static constexpr long value = Code<T>::value * 8 + 4; };
template <class T> struct Code<T&&> { static constexpr long value = Code<T>::value * 8 + 5; };
template <class T> struct Code<T*> { static constexpr long value = Code<T>::value * 8 + 6; };
template <class R, class... A> struct Code<R(A...)> { static constexpr long value = Code<R>::value * 8 + 7; };
#define CODE(T, n) template <> struct Code<T> { static constexpr long value = n; };
CODE(void, 1) CODE(bool, 2) CODE(char, 3) CODE(signed char, 4) CODE(unsigned char, 5) CODE(short, 6)
CODE(unsigned short, 7) CODE(int, 8) CODE(unsigned, 9) CODE(long, 10) CODE(unsigned long, 11) CODE(long long, 12)
CODE(unsigned long long, 13) CODE(float, 14) CODE(double, 15)

// All that decides how a type is stored and passed.
template <class T> HD constexpr double layout() {
  return (sizeof(T) * 100 + alignof(T)) * 4096.0 +
         bits(__is_trivially_copyable(T), __is_trivially_constructible(T), __is_trivially_constructible(T, const T&),
              __is_trivially_constructible(T, T&&), __is_trivially_assignable(T&, const T&), __has_trivial_destructor(T),
              __is_empty(T), __is_constructible(T, const T&), __is_constructible(T, T&&),
              __is_assignable(T&, const T&), __is_assignable(T&, T&&));
}

struct Empty {};
struct Other {};
struct Final final {};
struct Padded { int i; char c; HD constexpr Padded(int i = 0) : i(i), c(0) {} };
struct Copied { int i; HD constexpr Copied(int i = 0) : i(i) {} HD constexpr Copied(const Copied& c) : i(c.i + 1) {}
                HD Copied& operator=(const Copied& c) { i = c.i + 100; return *this; } };
struct MoveOnly { int i; MoveOnly() = default; MoveOnly(MoveOnly&&) = default; MoveOnly& operator=(MoveOnly&&) = default; };
struct Ended { int i; HD ~Ended() {} };
struct Explicit { int i; HD constexpr explicit Explicit(int i = 0) : i(i) {} };
