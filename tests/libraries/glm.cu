#include <glm/glm.hpp>
#include <glm/gtc/quaternion.hpp>

extern "C" __global__ void k(double* o, const float* x) {
  const glm::vec3 v = glm::vec3(x[0], x[1], x[2]);
  const glm::mat3 rotation = glm::mat3_cast(glm::normalize(glm::quat(x[6], v)));
  const glm::vec3 w = glm::inverse(rotation + glm::mat3(2.0f)) * glm::cross(v, glm::vec3(1, 0, 0));
  o[0] = w.x;
  o[1] = w.y;
  o[2] = glm::length(glm::clamp(glm::abs(v), 0.0f, 3.0f));
  o[3] = glm::round(x[5]);
  o[4] = glm::isnan(x[3]);
  o[5] = sizeof(glm::mat4x3) + alignof(glm::dvec4);
}
