// cukiln's side of support/abi.h: it answers a loaded library when that asks what an address stands for.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cukiln/cancel.hpp>
#include <deque>
#include <unordered_map>

#include "driver/device_list.hpp"
#include "extension/lazy_file.hpp"
#include "extension/support/abi.h"
#include "model/limits.hpp"
#include "util/file.hpp"
#include "util/sync.hpp"

namespace cukiln {
namespace {

// A stub or a shadow.
struct Entity {
  LazyFile* file = nullptr;
  std::size_t index = 0;
  /// Null for a shadow.
  cukiln_stub* record = nullptr;
  /// By device. It is made at the first use, and a launch reads it with no lock.
  std::atomic<std::array<std::atomic<CUkernel>, limits::kDevices>*> kernels = nullptr;
};

bool has_one_architecture() {
  static const bool is_one = [] {
    const std::vector<Device> devices = list_devices().devices;
    return std::ranges::all_of(devices, [&](const Device& device) { return device.sm == devices.front().sm; });
  }();
  return is_one;
}

// It is never destroyed, since the library is never unloaded.
class Connection {
 public:
  Connection(const cukiln_extension_table& table, std::shared_ptr<ExtensionState> state,
             std::function<bool()> is_cancelled)
      : table_(table), state_(std::move(state)), is_cancelled_(std::move(is_cancelled)) {
    void* const* address = table.addresses;
    for (const BuiltFile& file : state_->files) {
      const FileDescription& description = file.description;
      const auto lazy = file.device ? std::make_shared<LazyFile>(description, *file.device) : nullptr;
      state_->lazy_files.push_back(lazy);
      for (std::size_t i = 0; i < description.stubs.size(); ++i) {
        Entity& stub = entities_.emplace_back(lazy.get(), i, static_cast<cukiln_stub*>(*address));
        by_address_[*address++] = &stub;
        by_address_[*address++] = &stub;
      }
      for (std::size_t i = 0; i < description.shadows.size(); ++i)
        by_address_[*address++] = &entities_.emplace_back(lazy.get(), i);
    }
    by_address_.erase(nullptr);
  }

  cukiln_found find(const void* address, cukiln_use use) const {
    const auto known = by_address_.find(address);
    if (known == by_address_.end()) return {};
    Entity& entity = *known->second;
    // The runtime has the errors for an address of the wrong kind, and for a machine with no GPU.
    int device = 0;
    if ((entity.record == nullptr) != (use == cukiln_use_variable) || table_.get_device(&device) != 0) return {};
    if (use == cukiln_use_variable) {
      const CancelScope scope = cancel_scope();
      const Module::Storage storage = entity.file->variable(entity.index, checked_device(device));
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the runtime takes an address on the device as a pointer.
      return {.handle = reinterpret_cast<void*>(storage.address), .bytes = storage.bytes};
    }
    CUkernel kernel = kernel_on(entity, device);
    if (use == cukiln_use_kernel) return {.handle = kernel};
    const RelaxedCapture relaxed;
    const ContextGuard guard(device);
    CUfunction function = nullptr;
    check(driver().cuKernelGetFunction(&function, kernel), "load a kernel");
    return {.handle = function};
  }

 private:
  [[nodiscard]] CancelScope cancel_scope() const {
    return CancelScope([this] { return is_cancelled_ && is_cancelled_(); });
  }

  CUkernel kernel_on(Entity& stub, int device) const {
    auto* kernels = stub.kernels.load();
    if (kernels != nullptr && device < limits::kDevices) {
      if (CUkernel kernel = kernels->at(device).load()) return kernel;
    }
    const CancelScope scope = cancel_scope();
    CUkernel kernel = stub.file->kernel(stub.index, checked_device(device));
    auto fresh = std::make_unique<std::remove_pointer_t<decltype(kernels)>>();
    if (kernels == nullptr && stub.kernels.compare_exchange_strong(kernels, fresh.get())) kernels = fresh.release();
    kernels->at(device) = kernel;
    if (has_one_architecture()) std::atomic_ref(stub.record->kernel).store(kernel);
    return kernel;
  }

  const cukiln_extension_table& table_;
  std::shared_ptr<ExtensionState> state_;
  std::function<bool()> is_cancelled_;
  std::deque<Entity> entities_;
  std::unordered_map<const void*, Entity*> by_address_;
};

// No exception crosses the interface, since the library may have been built with another C++ runtime.
cukiln_found find_for_library(void* context, const void* address, cukiln_use use) {
  try {
    return static_cast<const Connection*>(context)->find(address, use);
  } catch (const std::exception& error) {
    thread_local std::string message;
    message = error.what();
    return {.error = message.c_str()};
  }
}

// What connects the library that this thread is loading.
thread_local const std::function<void(cukiln_extension_table&)>* connect_loading = nullptr;

}  // namespace

std::vector<FileDescription> descriptions_in(const cukiln_extension_table& table) {
  if (table.version != cukiln_abi_version)
    throw FormatError("the extension was built by a release of cukiln that this one cannot run; build it again");
  return decode<std::vector<FileDescription>>({table.description, table.description_bytes});
}

void connect(cukiln_extension_table& table, const std::shared_ptr<ExtensionState>& state,
             std::function<bool()> is_cancelled) {
  const KeyedLock connecting(fmt::format("connect {}", fmt::ptr(&table)));
  if (table.context != nullptr) return;
  if (!state->lazy_files.empty())
    throw ArgumentError(fmt::format("this build of {} has been loaded already", state->name));
  table.context = new Connection(table, state, std::move(is_cancelled));
  std::atomic_ref(table.find).store(find_for_library);
}

void Extension::load(const fs::path& path, std::function<bool()> is_cancelled) const {
  const std::function<void(cukiln_extension_table&)> connect_table = [&](cukiln_extension_table& table) {
    connect(table, state_, is_cancelled);
  };
  const fs::path absolute = fs::absolute(path);
  if (::dlopen(absolute.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr)
    throw ArgumentError(
        fmt::format("this process has loaded {} already, so the new library needs another path", path.native()));
  const auto* outer = std::exchange(connect_loading, &connect_table);
  void* const library = ::dlopen(absolute.c_str(), RTLD_NOW | RTLD_LOCAL);
  connect_loading = outer;
  if (library == nullptr) throw Error(fmt::format("cannot load the extension {}: {}", state_->name, ::dlerror()));
  state_->handle = library;
  const auto is_lazy = [](const BuiltFile& file) { return file.device.has_value(); };
  if (std::ranges::none_of(state_->files, is_lazy)) return;
  auto* const table = static_cast<cukiln_extension_table*>(::dlsym(library, "cukiln_extension"));
  if (table == nullptr) {
    throw Error(
        fmt::format("{} does not export `cukiln_extension`, by which it reaches its kernels; add that to any "
                    "version script of its link",
                    path.native()));
  }
  connect_table(*table);
}

}  // namespace cukiln

/// For a library whose static constructor needs a kernel, and so cannot wait for `Extension::load` to connect it.
extern "C" CUKILN_API void cukiln_connect_loading(cukiln_extension_table* table) {
  if (cukiln::connect_loading != nullptr) (*cukiln::connect_loading)(*table);
}
