// The C++ side of `cukiln.jax.op`. While JAX traces a call, its arguments are converted once, with placeholders for the
// arrays, and kept under a key. XLA later calls `run` with that key and the arrays' addresses, and no Python is
// involved.
#include <bit>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "arguments.hpp"
#include "launch_keywords.hpp"
#include "xla_abi.hpp"

namespace cukiln::python {
namespace {

// A placeholder's address tells its number among the operands and then the results. It is as aligned as XLA's buffers.
constexpr std::uint64_t kPlaceholderStep = 256;

// It is never destroyed, since a compiled function may run at any later time.
struct PreparedCall {
  PreparedCall(Kernel kernel, py::tuple values) : kernel(std::move(kernel)), values(std::move(values)) {}

  Kernel kernel;
  py::tuple values;
  Launch config;
  Converter converter;
  std::deque<Tensor> views;
  std::vector<Argument> arguments;
};

struct PreparedCalls {
  std::shared_mutex mutex;
  std::map<std::string, const PreparedCall*, std::less<>> by_key;
};

PreparedCalls& prepared_calls() {
  static auto& calls = *new PreparedCalls();
  return calls;
}

// The arguments of one run: a copy of the prepared ones, with each placeholder replaced.
class BoundArguments {
 public:
  explicit BoundArguments(const xla::CallFrame& frame) : frame_(frame) {}

  std::span<const Argument> bind(std::span<const Argument> prepared) {
    std::vector<Argument>& bound = lists_.emplace_back(prepared.begin(), prepared.end());
    for (Argument& argument : bound) bind(argument);
    return bound;
  }

 private:
  void bind(Argument& argument) {
    if (argument.kind == Argument::Kind::tensor) {
      argument.data = address_of((argument.bits / kPlaceholderStep) - 1);
    } else if (argument.kind == Argument::Kind::elements) {
      argument.data = bind({static_cast<const Argument*>(argument.data), argument.size}).data();
    } else if (argument.kind == Argument::Kind::fields) {
      const auto* first = static_cast<const Field*>(argument.data);
      std::vector<Field>& fields = structs_.emplace_back(first, first + argument.size);
      for (Field& field : fields) bind(field.value);
      argument.data = fields.data();
    }
  }

  [[nodiscard]] void* address_of(std::uint64_t number) const {
    const auto operands = static_cast<std::uint64_t>(frame_.operands.count);
    if (number < operands) return frame_.operands.items[number]->data;
    if (std::cmp_less(number - operands, frame_.results.count)) return frame_.results.items[number - operands]->data;
    throw ArgumentError("XLA has passed fewer arrays than the call was traced with");
  }

  const xla::CallFrame& frame_;
  std::list<std::vector<Argument>> lists_;
  std::list<std::vector<Field>> structs_;
};

const PreparedCall& call_of(const xla::Attributes& attributes) {
  if (attributes.count != 1 || attributes.types[0] != xla::kStringAttribute)
    throw ArgumentError("the custom call was not made by cukiln.jax.op");
  const auto* key = static_cast<const xla::Text*>(attributes.values[0]);
  const std::shared_lock lock(prepared_calls().mutex);
  const auto found = prepared_calls().by_key.find(std::string_view(key->data, key->size));
  if (found == prepared_calls().by_key.end())
    throw ArgumentError("this process has not traced the call of a cukiln kernel, which an exported function needs");
  return *found->second;
}

// All that is used here is the same in every minor version, and some releases of XLA take only their own.
void describe_handler(const xla::Api& api, xla::Metadata& metadata) {
  metadata.version = {.head = {sizeof(xla::Version), nullptr}, .major = xla::kMajorVersion, .minor = api.version.minor};
  metadata.traits = 0;
}

// XLA has made the context of its device current.
xla::Error* run(xla::CallFrame* frame) {
  const xla::Api& api = *frame->api;
  if (xla::Extension* extension = frame->head.extension;
      extension != nullptr && extension->type == xla::kMetadataExtension) {
    describe_handler(api, *extension->metadata);
    return nullptr;
  }
  xla::StreamRequest place{.head = {sizeof(xla::StreamRequest), nullptr}, .context = frame->context};
  if (xla::Error* error = api.get_stream(&place)) return error;
  try {
    const PreparedCall& call = call_of(frame->attributes);
    Launch config = call.config;
    config.stream = place.stream;
    call.kernel.launch(config, BoundArguments(*frame).bind(call.arguments));
    return nullptr;
  } catch (const std::exception& failure) {
    xla::ErrorRequest request{
        .head = {sizeof request, nullptr}, .message = failure.what(), .code = xla::kInternalError};
    return api.make_error(&request);
  }
}

// It checks the arguments as a launch would, so that a mistake is an error of the trace.
void prepare_xla_call(const std::string& key, py::handle kernel, const py::tuple& values, const py::dict& given) {
  LaunchKeywords keywords;
  for (const auto& [name, value] : given) keywords.set(name.ptr(), value.ptr());
  auto call = std::make_unique<PreparedCall>(unwrap_kernel(kernel), values);
  call->config = keywords.config(call->kernel);
  for (const py::handle value : values)
    call->arguments.push_back(call->converter.convert(value.ptr(), call->views.emplace_back()));
  unlocked([&] { call->kernel.launch({.grid = 0}, call->arguments); });
  const std::unique_lock lock(prepared_calls().mutex);
  if (!prepared_calls().by_key.contains(key)) prepared_calls().by_key[key] = call.release();
}

}  // namespace

Argument convert_xla_placeholder(Converter& converter, py::handle value, const Route& /*route*/, Tensor& view) {
  const std::uint64_t address = (value.attr("number").cast<std::uint64_t>() + 1) * kPlaceholderStep;
  view = {.data = std::bit_cast<void*>(address),
          .dtype = to_dtype(value.attr("dtype")),
          .shape = converter.keep_extents(value.attr("shape"))};
  return view;
}

void bind_xla(py::module_& module) {
  module.def("prepare_xla_call", prepare_xla_call);
  module.def("xla_handler", [] { return py::capsule(reinterpret_cast<void*>(run)); });
}

}  // namespace cukiln::python
