// `CALL(name) {...}` defines a function that returns an int, and whose exception reaches the test.
#include <exception>
#define CALL(name) static int name##_body(); extern "C" int name(const char** error) { \
  try { return name##_body(); } catch (const std::exception& e) { *error = __builtin_strdup(e.what()); return 0; } } \
  static int name##_body()
