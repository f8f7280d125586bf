// A launch should cost little more than the driver's own call, so it has two paths.
//
// The fast path is for a plain launch from a thread whose current context is the one that the kernel was loaded in. It
// packs the arguments on the stack, asks the driver for the context's id, and calls `cuLaunchKernel`. The general path
// takes all the rest: it switches context, opts into more shared memory, orders streams, and sets launch attributes.
//
// Neither checks the grid and the block against the device's limits. The driver does that, and launch_failure.cpp works
// out afterwards which limit was passed.
#include "driver/function.hpp"

#include <alloca.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>

#include "driver/device.hpp"
#include "driver/event.hpp"
#include "driver/launch_failure.hpp"

namespace cukiln {
namespace {

// Whether this thread had a context at its last launch. Asking for the id of a thread's context fails if it has none,
// and compute-sanitizer would report that failure at each launch.
thread_local bool had_context = false;

// The driver takes extents of 32 bits. A negative one does not fit either.
bool fits_32_bits(const Dim3& extents) {
  return static_cast<std::uint64_t>(extents.x | extents.y | extents.z) >> 32 == 0;
}

unsigned narrow(std::int64_t extent) { return static_cast<unsigned>(extent); }

bool is_empty(const Dim3& extents) { return extents.x == 0 || extents.y == 0 || extents.z == 0; }

// Whether `cuLaunchKernel` can do all that a launch asks for.
bool is_plain(const Launch& config) {
  const bool has_attributes = config.cluster || config.cooperative || config.pdl;
  return !has_attributes && config.after.empty() && config.before.empty();
}

[[gnu::cold, gnu::noinline, noreturn]] void refuse_without_shared_bytes(const std::string& kernel) {
  throw ArgumentError(
      fmt::format("{} uses an `extern __shared__` array, and the launch gives it no size. Pass `shared_bytes`; give 0 "
                  "if this launch does not touch the array",
                  kernel));
}

}  // namespace

Function::Function(const Module& module, const KernelRecord& record, int device)
    : api_(driver()),
      device_(device),
      needs_shared_bytes_(record.uses_dynamic_shared),
      signature_(record.parameters, record.name),
      module_(module),
      record_(record),
      kernel_(module.kernel(record.symbol)) {
  // This is what makes a lazy driver load the code now, and not in the first launch.
  check_load(api_.cuKernelGetFunction(&function_, kernel_), fmt::format("load {} on cuda:{}", record.name, device));
  check(api_.cuCtxGetId(nullptr, &context_id_), "ask for the current context");
  shared_allowed_ = static_cast<std::uint64_t>(attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
  if (volume(required_cluster()) > kPortableCluster) allow_large_clusters();
}

Dim3 Function::required_cluster() const {
  if (device_info(device_).sm < 90) return {0, 0, 0};
  return {attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH), attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
          attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
}

// A device that cannot run them refuses the launch, which then says why.
void Function::allow_large_clusters() const {
  if (attribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) == 0)
    api_.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1, kernel_, device_);
}

inline bool Function::allows_shared(std::int64_t bytes) const {
  return static_cast<std::uint64_t>(bytes) <= shared_allowed_.load(std::memory_order_acquire);
}

inline bool Function::is_own_context_current() const {
  unsigned long long id = 0;
  return had_context && api_.cuCtxGetId(nullptr, &id) == CUDA_SUCCESS && id == context_id_;
}

[[gnu::hot]] void Function::launch(const Launch& config, std::span<const Argument> arguments) const {
  // Both are bounded by CUDA's limit on the bytes of parameters.
  auto* const buffer = static_cast<std::byte*>(alloca(signature_.buffer_bytes() + 1));
  auto* const addresses = static_cast<void**>(alloca((signature_.count() + 1) * sizeof(void*)));
  signature_.pack(arguments, device_, buffer, addresses);

  const Dim3& grid = config.grid;
  const Dim3& block = config.block;
  if (!fits_32_bits(grid) || !fits_32_bits(block)) [[unlikely]]
    throw_launch_failure(*this, config, CUDA_ERROR_INVALID_VALUE);
  if (is_empty(grid)) [[unlikely]]
    return;
  if (needs_shared_bytes_ && !config.shared_bytes) [[unlikely]]
    refuse_without_shared_bytes(record_.name);

  const std::int64_t shared_bytes = config.shared_bytes.value_or(0);
  if (is_plain(config) && allows_shared(shared_bytes) && is_own_context_current()) [[likely]] {
    const CUresult result = api_.cuLaunchKernel(function_, narrow(grid.x), narrow(grid.y), narrow(grid.z),
                                                narrow(block.x), narrow(block.y), narrow(block.z), narrow(shared_bytes),
                                                static_cast<CUstream>(config.stream), addresses, nullptr);
    if (result != CUDA_SUCCESS) [[unlikely]]
      throw_launch_failure(*this, config, result);
  } else {
    launch_in_general(config, addresses);
  }
  signature_.report_writes(arguments);
}

void Function::check_launch(const Launch& config, std::span<const Argument> arguments) const {
  // A launch of an empty grid checks the arguments, and does nothing else.
  launch({.grid = 0}, arguments);
  if (is_empty(config.grid)) return;
  if (needs_shared_bytes_ && !config.shared_bytes) refuse_without_shared_bytes(record_.name);
  const ContextGuard guard(api_, device_);
  allow_shared(config.shared_bytes.value_or(0));
  check_shape(*this, config);
}

[[gnu::noinline]] void Function::launch_in_general(const Launch& config, void** addresses) const {
  const int current = device_of_context(api_);
  had_context = current >= 0;
  const ContextGuard guard(api_, device_, current);
  allow_shared(config.shared_bytes.value_or(0));
  if (const CUresult result = launch_with_attributes(config, addresses); result != CUDA_SUCCESS)
    throw_launch_failure(*this, config, result);
}

CUresult Function::launch_with_attributes(const Launch& config, void** addresses) const {
  auto* const stream = static_cast<CUstream>(config.stream);
  for (const Stream other : config.after) order_after(stream, static_cast<CUstream>(other));

  std::array<CUlaunchAttribute, 3> attributes{};
  unsigned count = 0;
  const auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
    attributes.at(count).id = id;
    return attributes.at(count++).value;
  };
  if (const auto& cluster = config.cluster) {
    if (!fits_32_bits(*cluster) || is_empty(*cluster)) return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {narrow(cluster->x), narrow(cluster->y),
                                                             narrow(cluster->z)};
    if (volume(*cluster) > kPortableCluster) allow_large_clusters();
  }
  if (config.cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
  // Code for an architecture before sm_90 cannot wait for the kernel ahead, on any device, and a driver before 12.3
  // cannot capture this. The launch then waits for the whole of that kernel, which is always right.
  const auto supports_pdl = [&] {
    return module_.entry().target.sm >= 90 && device_info(device_).driver_version >= 12030;
  };
  if (config.pdl && supports_pdl())
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig full{.gridDimX = narrow(config.grid.x),
                            .gridDimY = narrow(config.grid.y),
                            .gridDimZ = narrow(config.grid.z),
                            .blockDimX = narrow(config.block.x),
                            .blockDimY = narrow(config.block.y),
                            .blockDimZ = narrow(config.block.z),
                            .sharedMemBytes = narrow(config.shared_bytes.value_or(0)),
                            .hStream = stream,
                            .attrs = attributes.data(),
                            .numAttrs = count};
  const CUresult result = api_.cuLaunchKernelEx(&full, reinterpret_cast<CUfunction>(kernel_), addresses, nullptr);
  for (const Stream other : config.before) order_after(static_cast<CUstream>(other), stream);
  return result;
}

int Function::attribute(CUfunction_attribute which) const {
  int value = 0;
  check(api_.cuKernelGetAttribute(&value, which, kernel_, device_), "ask the driver about a kernel");
  return value;
}

Attributes Function::attributes() const {
  const ContextGuard guard(api_, device_);
  const int static_shared = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  const auto most_shared = static_cast<int>(device_info(device_).max_shared_bytes_per_block);
  return {.registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
          .static_shared_bytes = static_shared,
          .max_dynamic_shared_bytes = most_shared - static_shared,
          .local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          .constant_bytes = attribute(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES),
          .max_threads_per_block = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)};
}

// When more is needed, it asks for the device's maximum, so that a thread which needs less cannot lower the limit under
// another thread's launch.
void Function::allow_shared(std::int64_t bytes) const {
  if (allows_shared(bytes)) return;
  const Attributes limits = attributes();
  if (bytes < 0 || bytes > limits.max_dynamic_shared_bytes) {
    throw LaunchError(fmt::format(
        "cannot launch {}: it needs {} bytes of static and {} of dynamic shared memory, {} in all, and the {} has {} "
        "for a block",
        record_.name, limits.static_shared_bytes, bytes, limits.static_shared_bytes + static_cast<double>(bytes),
        device_info(device_).name, device_info(device_).max_shared_bytes_per_block));
  }
  const RelaxedCapture relaxed;
  check(api_.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, limits.max_dynamic_shared_bytes,
                                  kernel_, device_),
        fmt::format("give {} more shared memory", record_.name));
  shared_allowed_ = static_cast<std::uint64_t>(limits.max_dynamic_shared_bytes);
}

int Function::occupancy(Dim3 block, std::int64_t shared_bytes) const {
  const ContextGuard guard(api_, device_);
  const Attributes limits = attributes();
  if (std::min({block.x, block.y, block.z}) < 1 || shared_bytes < 0)
    throw ArgumentError("occupancy needs a block of at least one thread, and no negative shared memory");
  if (volume(block) > limits.max_threads_per_block || shared_bytes > limits.max_dynamic_shared_bytes) return 0;
  allow_shared(shared_bytes);
  CUfunction function = nullptr;
  int blocks = 0;
  check(api_.cuKernelGetFunction(&function, kernel_), "load a kernel");
  check(api_.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, static_cast<int>(volume(block)),
                                                         static_cast<std::size_t>(shared_bytes)),
        "work out the occupancy of a kernel");
  return blocks;
}

int Function::cluster_occupancy(Dim3 block, std::optional<Dim3> cluster, std::int64_t shared_bytes) const {
  const Device& gpu = device_info(device_);
  if (gpu.sm < 90)
    throw LaunchError(fmt::format("clusters need sm_90 or later, and the {} is sm_{}", gpu.name, gpu.sm));
  const ContextGuard guard(api_, device_);
  const Dim3 shape = cluster.value_or(required_cluster());
  if (is_empty(shape) || !fits_32_bits(shape))
    throw ArgumentError("cluster_occupancy needs a cluster of at least one block, or a kernel with __cluster_dims__");
  if (occupancy(block, shared_bytes) == 0) return 0;
  if (volume(shape) > kPortableCluster) allow_large_clusters();
  check_shape(*this, {.grid = shape, .block = block, .cluster = shape});

  CUlaunchAttribute dimensions{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  dimensions.value.clusterDim = {narrow(shape.x), narrow(shape.y), narrow(shape.z)};
  const CUlaunchConfig one_cluster{.gridDimX = narrow(shape.x),
                                   .gridDimY = narrow(shape.y),
                                   .gridDimZ = narrow(shape.z),
                                   .blockDimX = narrow(block.x),
                                   .blockDimY = narrow(block.y),
                                   .blockDimZ = narrow(block.z),
                                   .sharedMemBytes = narrow(shared_bytes),
                                   .attrs = &dimensions,
                                   .numAttrs = 1};
  CUfunction function = nullptr;
  int clusters = 0;
  check(api_.cuKernelGetFunction(&function, kernel_), "load a kernel");
  check(api_.cuOccupancyMaxActiveClusters(&clusters, function, &one_cluster), "work out how many clusters run at once");
  return clusters;
}

void Function::set_shared_carveout(std::optional<int> percent) const {
  if (percent && (*percent < 0 || *percent > 100))
    throw ArgumentError(fmt::format("a carve-out is a percentage from 0 to 100, and not {}", *percent));
  const ContextGuard guard(api_, device_);
  const RelaxedCapture relaxed;
  check(api_.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                  percent.value_or(CU_SHAREDMEM_CARVEOUT_DEFAULT), kernel_, device_),
        fmt::format("set the carve-out of {}", record_.name));
}

}  // namespace cukiln
