#include <Eigen/Dense>

struct Pose {
  char tag;
  Eigen::Vector4f position;
  Eigen::Matrix2d spread;
};

extern "C" __global__ void k(double* o, const float* x) {
  const Eigen::Vector3f v = Eigen::Map<const Eigen::Vector3f>(x);
  const Eigen::Matrix3f m = v * v.transpose() + 2 * Eigen::Matrix3f::Identity();
  const Eigen::Vector3f w = m.inverse() * v.cross(Eigen::Vector3f::UnitX());
  o[0] = w.y();
  o[1] = m.determinant();
  o[2] = v.norm();
  o[3] = v.array().abs().maxCoeff();
  o[4] = (Eigen::Quaternionf(x[6], v.x(), v.y(), v.z()).normalized() * w).z();
  o[5] = m.block<2, 2>(1, 1).trace();
  o[6] = sizeof(Pose);
}
