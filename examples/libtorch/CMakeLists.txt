# cmake -S examples/libtorch -B build/libtorch -DCMAKE_PREFIX_PATH="<cukiln>;<libtorch, or the torch package>"
cmake_minimum_required(VERSION 3.22)
project(libtorch_example LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(cukiln REQUIRED)

# `find_package(Torch)` would do as well, but wants a CUDA toolkit, which nothing here needs.
find_path(TORCH_INCLUDE ATen/core/Tensor.h REQUIRED)
foreach(name IN ITEMS c10 c10_cuda torch_cpu torch_cuda)
  find_library(TORCH_${name} ${name} REQUIRED)
  list(APPEND torch_libraries ${TORCH_${name}})
endforeach()

add_executable(libtorch_example saxpy.cpp)
target_include_directories(libtorch_example SYSTEM PRIVATE ${TORCH_INCLUDE})
target_link_libraries(libtorch_example PRIVATE cukiln::cukiln ${torch_libraries})
target_link_options(libtorch_example PRIVATE -Wl,--allow-shlib-undefined)
