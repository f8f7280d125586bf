#include "driver/peek.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <map>
#include <system_error>

#include "util/channel.hpp"
#include "util/child.hpp"
#include "util/environment.hpp"
#include "util/sync.hpp"

namespace cukiln {
namespace {

Survey ask_helper() {
  try {
    Child helper({helper_path("survey")});
    if (const auto reply = receive_message(helper.socket(), Heartbeat::tick)) return decode<Survey>(*reply);
    return {{}, "the driver ended its process with " + helper.finish()};
  } catch (const std::system_error& error) {
    return {{}, fmt::format("cannot start {}", error.what())};
  }
}

}  // namespace

Survey peek_at_devices() {
  if (is_cuda_initialised()) return survey_devices();
  struct Surveys : std::map<std::string, Survey> {};
  const std::string visible = environment("CUDA_VISIBLE_DEVICES");
  const Claim claim("survey");
  if (const auto lock = lock_state(); immortal<Surveys>().contains(visible)) return immortal<Surveys>()[visible];
  Survey survey = ask_helper();
  const auto lock = lock_state();
  return immortal<Surveys>()[visible] = std::move(survey);
}

Device peek_at_current_device() {
  if (is_cuda_initialised()) return device_info();
  const Survey survey = peek_at_devices();
  if (survey.devices.empty())
    throw LaunchError(fmt::format("{}. Without a GPU, name an architecture such as sm_90", survey.problem));
  return survey.devices.front();
}

}  // namespace cukiln
