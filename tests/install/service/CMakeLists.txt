cmake_minimum_required(VERSION 3.22)
project(service LANGUAGES CXX)

find_package(cukiln 0.1 REQUIRED)
add_executable(service main.cc)
target_link_libraries(service PRIVATE cukiln::cukiln)
cukiln_embed_bundle(service NAME kernels MANIFESTS cukiln.toml ARCHS compute_80 KEY key.pem)
