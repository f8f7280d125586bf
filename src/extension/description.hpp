// What is known of an extension's files once their host code is built. The library carries a copy, so that it can be
// connected to its kernels wherever it is loaded.
#pragma once

#include <array>
#include <cstdint>
#include <cukiln/extension.hpp>
#include <string>
#include <vector>

#include "util/codec.hpp"

namespace cukiln {

template <>
struct EnumNames<Route> {
  static constexpr auto values = std::to_array<std::string_view>({"host", "lazy", "nvcc"});
};

/// The host's stub of one kernel instance.
struct StubDescription {
  /// The name expression that reaches the instance.
  std::string name;
  /// The stub's symbol in the host object.
  std::string symbol;
  /// The parameters as the host lays them out, in the rows that extension/layout.hpp describes.
  std::vector<std::uint64_t> layout;
};

void fields(Is<StubDescription> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("symbol", self.symbol);
  visit("layout", self.layout);
}

/// The host's shadow of a `__device__` or `__constant__` variable, whose address stands for the variable.
struct ShadowDescription {
  /// With its namespaces.
  std::string name;
  std::string symbol;
  std::uint64_t bytes = 0;
};

void fields(Is<ShadowDescription> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("symbol", self.symbol);
  visit("bytes", self.bytes);
}

struct FileDescription {
  /// Where the source was when it was built. It serves only for messages.
  std::string path;
  Route route = Route::host;
  /// Why nvcc builds it.
  std::string reason = {};
  /// The rest is empty unless the route is lazy.
  std::vector<StubDescription> stubs = {};
  /// Only the variables that host code names.
  std::vector<ShadowDescription> shadows = {};
  /// The names of struct members, which layouts refer to by their places in this list.
  std::vector<std::string> member_names = {};
  /// These are the same for all the files of an extension.
  HostHeaders headers = {};
  /// With light headers, whether its host code is right only for the release of torch, or the version of Python, that
  /// it was built with.
  bool needs_torch_release = false;
  bool needs_python_release = false;
};

void fields(Is<FileDescription> auto& self, auto&& visit) {
  visit("path", self.path);
  visit("route", self.route);
  visit("reason", self.reason);
  visit("stubs", self.stubs);
  visit("shadows", self.shadows);
  visit("member_names", self.member_names);
  visit("light_headers", self.headers.are_light);
  visit("headers_reason", self.headers.reason);
  visit("needs_torch_release", self.needs_torch_release);
  visit("needs_python_release", self.needs_python_release);
}

}  // namespace cukiln
