// Runs the helper in list_devices/, and remembers its answer for each value of CUDA_VISIBLE_DEVICES.
#include "driver/device_list.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <map>
#include <system_error>
#include <utility>

#include "util/channel.hpp"
#include "util/child.hpp"
#include "util/environment.hpp"
#include "util/sync.hpp"

namespace cukiln {
namespace {

// By the value of CUDA_VISIBLE_DEVICES.
struct KnownLists : std::map<std::string, DeviceList> {};

DeviceList ask_helper() {
  std::string ending;
  // A preloaded library may decide which GPUs there are, so it is left out only if the helper cannot run with it.
  for (const Preloads preloads : {Preloads::inherited, Preloads::dropped}) {
    try {
      Child helper({helper_path("list_devices")}, preloads);
      if (const auto reply = receive_message(helper.socket(), Heartbeat::tick)) return decode<DeviceList>(*reply);
      ending = helper.finish().text;
    } catch (const std::system_error& error) {
      return {.problem = fmt::format("cannot start the helper that lists the GPUs, {}", error.what())};
    }
    if (environment("LD_PRELOAD").empty()) break;
  }
  return {.problem = "the helper that lists the GPUs ended with " + ending};
}

}  // namespace

DeviceList list_devices() {
  if (is_cuda_initialised()) return ask_driver_for_devices();
  const std::string visible = environment("CUDA_VISIBLE_DEVICES");
  const KeyedLock one_helper_at_a_time("list devices");
  if (const auto known = lock_process_wide<KnownLists>(); known->contains(visible)) return known->at(visible);
  DeviceList list = ask_helper();
  // A failure is not remembered, since its cause may be temporary, such as a lack of descriptors or of memory.
  if (!list.devices.empty()) lock_process_wide<KnownLists>()->insert_or_assign(visible, list);
  return list;
}

Device describe_device(int device) {
  if (is_cuda_initialised()) return device_info(device);
  const DeviceList list = list_devices();
  if (list.devices.empty()) throw LaunchError(list.problem);
  if (device == kAnyDevice) return list.devices.front();
  if (device < 0 || std::cmp_greater_equal(device, list.devices.size()))
    throw LaunchError(fmt::format("there is no device cuda:{}; this process sees {}", device, list.devices.size()));
  return list.devices.at(device);
}

Device describe_current_device() {
  if (is_cuda_initialised()) return device_info();
  const DeviceList list = list_devices();
  if (list.devices.empty())
    throw LaunchError(fmt::format("{}. Without a GPU, name an architecture such as sm_90", list.problem));
  return list.devices.front();
}

}  // namespace cukiln
