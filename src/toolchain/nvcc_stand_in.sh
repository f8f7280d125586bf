#!/bin/sh
# Stands for nvcc in the CUDA_HOME that cukiln makes where there is no toolkit. Build scripts run it to learn CUDA's
# version. Any other use goes to the nvcc of NVIDIA's wheel, if that is installed.
home=${0%/*}/..
if [ -x "$home/wheel/bin/nvcc" ]; then
  exec "$home/wheel/bin/nvcc" "$@"
fi
if [ "$1" = -V ] || [ "$1" = --version ]; then
  read -r _ _ version <"$home/version.txt"
  echo "nvcc: cukiln's stand-in for NVIDIA's compiler driver"
  echo "Cuda compilation tools, release ${version%.*}, V$version"
  exit 0
fi
echo "This nvcc is cukiln's stand-in, which compiles nothing; run \`pip install 'cukiln[nvcc]'\`, or set CUDA_HOME" >&2
exit 1
