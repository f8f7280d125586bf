// Each inclusion defines `assert` anew, by whether `NDEBUG` is defined at that point.
#undef assert
#ifdef NDEBUG
#define assert(__condition) (static_cast<void>(0))
#else
#define assert(__condition) \
  (static_cast<bool>(__condition) ? void() : ::__assertfail(#__condition, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))
#endif
