// Lets XLA's back end for the CPU call cukiln's handler as the one for GPUs would: with a stream, and a current context.
// It is built on jaxlib's own header, and so also checks cukiln's declarations against that.
#include <dlfcn.h>

#include "xla/ffi/api/c_api.h"
#include "xla_abi.hpp"

namespace ours = cukiln::xla;

#define SAME_PLACE(Our, our, Their, their) static_assert(offsetof(ours::Our, our) == offsetof(XLA_FFI_##Their, their))
SAME_PLACE(Version, minor, Api_Version, minor_version);
SAME_PLACE(Metadata, traits, Metadata, traits);
SAME_PLACE(Extension, metadata, Metadata_Extension, metadata);
SAME_PLACE(ErrorRequest, code, Error_Create_Args, errc);
SAME_PLACE(StreamRequest, stream, Stream_Get_Args, stream);
SAME_PLACE(Api, make_error, Api, XLA_FFI_Error_Create);
SAME_PLACE(Api, get_stream, Api, XLA_FFI_Stream_Get);
SAME_PLACE(Buffer, data, Buffer, data);
SAME_PLACE(Buffers, items, Rets, rets);
SAME_PLACE(Attributes, values, Attrs, attrs);
SAME_PLACE(CallFrame, attributes, CallFrame, attrs);
static_assert(ours::kMajorVersion == XLA_FFI_API_MAJOR && ours::kMetadataExtension == XLA_FFI_Extension_Metadata);
static_assert(ours::kStringAttribute == XLA_FFI_AttrType_STRING && ours::kInternalError == XLA_FFI_Error_Code_INTERNAL);

extern "C" {

XLA_FFI_Handler* cukilns_handler = nullptr;

/// It does the kernel's work, if a test has set it, once the stand-in driver has recorded the launch.
void (*after_launch)() = nullptr;

XLA_FFI_Error* handler(XLA_FFI_CallFrame* frame) {
  XLA_FFI_Api api = *frame->api;
  api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* request) -> XLA_FFI_Error* {
    reinterpret_cast<void (*)(int)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "standin_set_device"))(0);
    request->stream = reinterpret_cast<void*>(77);
    return nullptr;
  };
  XLA_FFI_CallFrame changed = *frame;
  changed.api = &api;
  XLA_FFI_Error* const error = cukilns_handler(&changed);
  if (error == nullptr && frame->extension_start == nullptr && after_launch != nullptr) after_launch();
  return error;
}
}
