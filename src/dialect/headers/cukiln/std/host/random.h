// The commonest engines and distributions of <random>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

#define __CUKILN_ENGINE(_Class, _Bytes, _Result) \
  class _Class {                                 \
    __CUKILN_STORAGE(_Bytes)                     \
    __host__ _Class();                           \
    using result_type = _Result;                 \
    __host__ explicit _Class(_Result);           \
    __host__ _Result operator()();               \
  };
// clang-format off
__CUKILN_ENGINE(mt19937, 5000, unsigned long) __CUKILN_ENGINE(mt19937_64, 2504, unsigned long)
__CUKILN_ENGINE(minstd_rand, 8, unsigned long) __CUKILN_ENGINE(default_random_engine, 8, unsigned long)
// clang-format on

class random_device {
  __CUKILN_STORAGE(5000)
  using result_type = unsigned;
  __host__ random_device();
  __host__ random_device(const random_device&) = delete;
  __host__ random_device& operator=(const random_device&) = delete;
  __host__ ~random_device();
  __host__ unsigned operator()();
};

#define __CUKILN_DISTRIBUTION(_Class, _Default, _Members) \
  template <class _Tp = _Default>                         \
  class _Class {                                          \
   _Members public : using result_type = _Tp;             \
    __host__ explicit _Class(_Tp = 0, _Tp = 1);           \
  };
// clang-format off
__CUKILN_DISTRIBUTION(uniform_int_distribution, int, _Tp __bounds[2];)
__CUKILN_DISTRIBUTION(uniform_real_distribution, double, _Tp __bounds[2];)
__CUKILN_DISTRIBUTION(normal_distribution, double, _Tp __parameters[2]; _Tp __saved; bool __has_saved;)
// clang-format on
class bernoulli_distribution;
class seed_seq;

__CUKILN_END_STD
