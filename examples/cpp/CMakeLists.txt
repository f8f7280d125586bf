# cmake -S examples/cpp -B build/example -DCMAKE_PREFIX_PATH=<where cukiln is installed>
cmake_minimum_required(VERSION 3.22)
project(saxpy_example LANGUAGES CXX)

find_package(cukiln REQUIRED)
add_executable(saxpy_example saxpy.cpp)
target_link_libraries(saxpy_example PRIVATE cukiln::cukiln)
