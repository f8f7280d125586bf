// A compiled file of an extension, and what its symbols say of its kernels and variables.
#pragma once

#include <string>
#include <vector>

#include "dialect/host_view.hpp"
#include "extension/description.hpp"

namespace cukiln {

struct HostObject {
  /// Empty for a host view that has turned out to need nvcc.
  std::string bytes;
  FileDescription description;
  /// The symbols of all its shadows, whether host code names them or not.
  std::vector<std::string> shadow_symbols = {};
};

void fields(Is<HostObject> auto& self, auto&& visit) {
  visit("bytes", self.bytes);
  visit("description", self.description);
  visit("shadow_symbols", self.shadow_symbols);
}

/// The architecture in the `__CUDA_ARCH_LIST__` of a host view whose flags name none.
inline constexpr std::string_view kStandInArchList = "750";

/// Reads the object of the host view of `path`. Its route is nvcc's if the symbols show that it cannot be lazy.
HostObject read_host_view_object(std::string bytes, const std::string& path, const HostFacts& facts);

/// The symbol of the record in a stub.
std::string record_symbol(const StubDescription& stub);

/// A function of the CUDA runtime that an object calls, which takes a kernel or a variable and which
/// support/runtime.h does not wrap; empty if it calls none.
std::string unwrapped_call_in(std::string_view object);

}  // namespace cukiln
