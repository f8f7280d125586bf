// The C interface between a built extension and cukiln. The library links to nothing of cukiln's: it exports one table,
// `cukiln_extension`, and `connect` fills in the rest of that once the library is loaded.

/// It goes up with each change to this file, or to the encoding of extension/description.hpp.
enum { cukiln_abi_version = 1 };

/// What host code wants of the address of a stub or a shadow.
enum cukiln_use {
  /// A `CUkernel`, which any context can launch.
  cukiln_use_kernel,
  /// A `CUfunction` of the current context.
  cukiln_use_function,
  /// The variable's address on the current device.
  cukiln_use_variable,
};

struct cukiln_found {
  /// Null if the address is not that of a lazy kernel or variable, and so is the CUDA runtime's to look up.
  void* handle;
  /// The size of a variable.
  unsigned long bytes;
  /// Why the code could not be compiled or loaded, until this thread's next call; null if it could.
  const char* error;
};

/// The start of each stub's record.
struct cukiln_stub {
  /// The kernel, once it is known to be the same for every device. A launch that finds it here does not call cukiln.
  void* kernel;
};

struct cukiln_extension_table {
  unsigned version;
  /// The encoded descriptions of the files.
  const char* description;
  unsigned long description_bytes;
  /// For each lazy file in turn: each stub's record and function, and then each shadow. A function whose address host
  /// code never takes may be null.
  void* const* addresses;
  /// The CUDA runtime's `cudaGetDevice`.
  int (*get_device)(int* device);

  /// These are null until the library is connected.
  void* context;
  struct cukiln_found (*find)(void* context, const void* address, enum cukiln_use use);
};
