// The commonest engines and distributions of <random>.
#pragma once

#include <cukiln/std/host/string.h>

__CUKILN_BEGIN_STD

__CUKILN_LACKED_BY(engine, __CUKILN_LACKS(min, max, discard, default_seed) __CUKILN_LACKS_TEMPLATES(seed))
// clang-format off
__CUKILN_LACKED_BY(twister,
  __CUKILN_LACKS(word_size, state_size, shift_size, mask_bits, xor_mask, initialization_multiplier)
  __CUKILN_LACKS(tempering_u, tempering_d, tempering_s, tempering_b, tempering_t, tempering_c, tempering_l))
// clang-format on
__CUKILN_LACKED_BY(congruence, __CUKILN_LACKS(multiplier, increment, modulus))

// The template takes a sequence of seeds.
#define __CUKILN_ENGINE(_Class, _Kind, _Bytes)                                                                      \
  class _Class : public __lacked_by_engine<>, public __lacked_by_##_Kind<> {                                        \
    __CUKILN_STORAGE(_Bytes)                                                                                        \
    using result_type = unsigned long;                                                                              \
    __host__ _Class();                                                                                              \
    __host__ explicit _Class(result_type);                                                                          \
    template <class _Seeds,                                                                                         \
              __when<is_unsigned<typename _Seeds::result_type>::value && !is_same<__bare<_Seeds>, _Class>::value && \
                     !is_convertible<_Seeds, result_type>::value> = 0>                                              \
    __host__ explicit _Class(_Seeds&);                                                                              \
    __host__ result_type operator()();                                                                              \
  };                                                                                                                \
  __CUKILN_HOST_EQUALITY(const _Class&, const _Class&, , )
__CUKILN_ENGINE(mt19937, twister, 5000)
__CUKILN_ENGINE(mt19937_64, twister, 2504)
__CUKILN_ENGINE(minstd_rand, congruence, 8)
__CUKILN_ENGINE(default_random_engine, congruence, 8)

__CUKILN_LACKED_BY(random_device, __CUKILN_LACKS(min, max, entropy))
class random_device : public __lacked_by_random_device<> {
  __CUKILN_STORAGE(5000)
  using result_type = unsigned;
  __host__ random_device();
  __host__ explicit random_device(const string&);
  __host__ random_device(const random_device&) = delete;
  __host__ random_device& operator=(const random_device&) = delete;
  __host__ ~random_device();
  __host__ unsigned operator()();
};

// A macro with one of these short names leaves no way to ask for the member.
#if defined(a) || defined(b)
#define __CUKILN_BOUNDS
#else
#define __CUKILN_BOUNDS __CUKILN_LACKS(a, b)
#endif

// The last argument has the members that give the distribution's parameters.
#define __CUKILN_DISTRIBUTION(_Class, _Default, _Members, ...)          \
  template <class _Tp = _Default>                                       \
  class _Class {                                                        \
    _Members __CUKILN_MAY_LACK(_Class)                                  \
    using result_type = _Tp;                                            \
    using param_type = __lacking<_Class, _Tp>;                          \
    __host__ _Class();                                                  \
    __host__ explicit _Class(_Tp, _Tp = 1);                             \
    template <class _Own, __when<is_same<_Own, param_type>::value> = 0> \
    __host__ explicit _Class(const _Own&);                              \
    template <class _Engine>                                            \
    __host__ _Tp operator()(_Engine&);                                  \
    __CUKILN_LACKS(min, max, param, reset)                              \
    __VA_ARGS__                                                         \
  };                                                                    \
  __CUKILN_HOST_EQUALITY(const _Class<_Tp>&, const _Class<_Tp>&, , template <class _Tp>)
__CUKILN_DISTRIBUTION(uniform_int_distribution, int, _Tp __bounds[2];, __CUKILN_BOUNDS)
__CUKILN_DISTRIBUTION(uniform_real_distribution, double, _Tp __bounds[2];, __CUKILN_BOUNDS)
__CUKILN_DISTRIBUTION(normal_distribution, double, _Tp __parameters[2]; _Tp __saved; bool __has_saved;
                      , __CUKILN_LACKS(mean, stddev))
__CUKILN_LACKS_CLASS(bernoulli_distribution)
__CUKILN_LACKS_CLASS(seed_seq)

__CUKILN_END_STD
