cmake_minimum_required(VERSION 3.22)
project(service LANGUAGES CXX)

find_package(cukiln 0.2 REQUIRED)
add_executable(service main.cc)
target_link_libraries(service PRIVATE cukiln::cukiln)
cukiln_embed_bundle(service NAME kernels MANIFESTS cukiln.toml ARCHS "compute_80;9.0a" KEY key.pem)

# A library whose bundle has the same name.
add_library(plugin SHARED plugin.cc)
target_link_libraries(plugin PRIVATE cukiln::cukiln)
target_link_libraries(service PRIVATE plugin)
cukiln_embed_bundle(plugin NAME kernels MANIFESTS plugin.toml ARCHS sm_80 KEY key.pem)
