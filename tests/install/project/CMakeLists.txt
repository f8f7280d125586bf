cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

find_package(cukiln 0.2 REQUIRED)
add_executable(user main.cpp)
target_link_libraries(user PRIVATE cukiln::cukiln)
