// The macros that call a function with the C++ type of a dtype as `scalar_t`.
#pragma once

namespace cukiln::light {

inline c10::ScalarType dispatched(c10::ScalarType type) { return type; }
inline c10::ScalarType dispatched(const at::DeprecatedTypeProperties& type) { return type.scalarType(); }
[[noreturn]] void fail_dispatch(const char* name, c10::ScalarType type);

}  // namespace cukiln::light

#define AT_DISPATCH_SWITCH(type, name, ...)                          \
  [&] {                                                              \
    const ::c10::ScalarType _st = ::cukiln::light::dispatched(type); \
    switch (_st) {                                                   \
      __VA_ARGS__                                                    \
      default:                                                       \
        ::cukiln::light::fail_dispatch(name, _st);                   \
    }                                                                \
  }()

#define AT_PRIVATE_CASE_TYPE_USING_HINT(dtype, alias, ...)                   \
  case dtype: {                                                              \
    using alias [[maybe_unused]] = ::c10::impl::ScalarTypeToCPPTypeT<dtype>; \
    return __VA_ARGS__();                                                    \
  }
#define AT_DISPATCH_CASE(dtype, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(dtype, scalar_t, __VA_ARGS__)

#define AT_DISPATCH_INDEX_TYPES(type, name, ...)                                        \
  AT_DISPATCH_SWITCH(type, name,                                                        \
                     AT_PRIVATE_CASE_TYPE_USING_HINT(::c10::kInt, index_t, __VA_ARGS__) \
                         AT_PRIVATE_CASE_TYPE_USING_HINT(::c10::kLong, index_t, __VA_ARGS__))

// The groups of dtypes. cukiln/generated.h defines each `AT_DISPATCH_` macro that the source names from these.
#define __CUKILN_CASE(name, ...) AT_DISPATCH_CASE(::c10::ScalarType::name, __VA_ARGS__)
#define __CUKILN_CASES_FLOATING(...) __CUKILN_CASE(Double, __VA_ARGS__) __CUKILN_CASE(Float, __VA_ARGS__)
#define __CUKILN_CASES_HALF(...) __CUKILN_CASE(Half, __VA_ARGS__)
#define __CUKILN_CASES_REDUCED(...) __CUKILN_CASE(Half, __VA_ARGS__) __CUKILN_CASE(BFloat16, __VA_ARGS__)
#define __CUKILN_CASES_COMPLEX(...) __CUKILN_CASE(ComplexDouble, __VA_ARGS__) __CUKILN_CASE(ComplexFloat, __VA_ARGS__)
#define __CUKILN_CASES_INTEGRAL(...) \
  __CUKILN_CASE(Byte, __VA_ARGS__)   \
  __CUKILN_CASE(Char, __VA_ARGS__)   \
  __CUKILN_CASE(Short, __VA_ARGS__) __CUKILN_CASE(Int, __VA_ARGS__) __CUKILN_CASE(Long, __VA_ARGS__)
