cmake_minimum_required(VERSION 3.22)
project(cukiln VERSION 0.2.0 LANGUAGES C CXX)

option(CUKILN_PYTHON "Build the Python bindings" OFF)
option(CUKILN_TESTS "Build the tests, benchmarks and examples" OFF)
option(CUKILN_WERROR "Treat warnings as errors" OFF)
set(CUKILN_SANITIZE "" CACHE STRING "Sanitizers for the library and its tests, such as address,undefined")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "cukiln runs on Linux only")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${CUKILN_WERROR}>:-Werror>
                    -fno-semantic-interposition -fno-plt -ffunction-sections)
add_link_options(-Wl,--gc-sections,--as-needed)

# The library finds its helpers at ../libexec/cukiln, so the build tree has the layout of an install.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(cukiln_internal INTERFACE)
target_include_directories(cukiln_internal INTERFACE include src)
target_include_directories(cukiln_internal SYSTEM INTERFACE ${CUKILN_CUDA_INCLUDE} ${CUKILN_NVRTC_INCLUDE}
                           ${CUKILN_LINKER_INCLUDE} ${CUKILN_NVTX_INCLUDE})
target_link_libraries(cukiln_internal INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# The helpers are never sanitized: the worker stands in for functions that a sanitizer does too.
file(GLOB worker_sources CONFIGURE_DEPENDS src/worker/program/*.cpp)
add_executable(cukiln_worker ${worker_sources} src/util/channel.cpp)
add_executable(cukiln_list_devices src/driver/list_devices/main.cpp src/driver/api.cpp src/driver/device.cpp src/util/channel.cpp)
target_link_libraries(cukiln_worker PRIVATE cukiln_internal zstd)
target_link_libraries(cukiln_list_devices PRIVATE cukiln_internal fmt::fmt)
set_target_properties(cukiln_worker PROPERTIES OUTPUT_NAME worker)
target_link_options(cukiln_worker PRIVATE -rdynamic)
set_target_properties(cukiln_list_devices PROPERTIES OUTPUT_NAME list_devices)
file(GLOB network_sources CONFIGURE_DEPENDS src/cache/remote/program/*.cpp)
add_executable(cukiln_network ${network_sources} src/util/channel.cpp)
target_link_libraries(cukiln_network PRIVATE cukiln_internal CURL::libcurl)
set_target_properties(cukiln_network PROPERTIES OUTPUT_NAME network)
set_target_properties(cukiln_worker cukiln_list_devices cukiln_network PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/cukiln)
add_library(cukiln_lookups MODULE src/worker/lookups/intercept.cpp)
target_link_libraries(cukiln_lookups PRIVATE cukiln_internal)
# With these it calls nothing of the C++ library.
target_compile_options(cukiln_lookups PRIVATE -O2 -fno-exceptions)
set_target_properties(cukiln_lookups PROPERTIES PREFIX "" OUTPUT_NAME lookups
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/cukiln)

add_library(cukiln_lazy_runtime STATIC src/extension/support/lazy_runtime.cpp)
set_target_properties(cukiln_lazy_runtime PROPERTIES PREFIX "" OUTPUT_NAME lazy_runtime
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/cukiln)

if(CUKILN_SANITIZE)
  add_compile_options(-fsanitize=${CUKILN_SANITIZE} -fno-sanitize-recover=all -g1 -O1)
  add_link_options(-fsanitize=${CUKILN_SANITIZE})
endif()

# All the logic. The command and the tests link it whole, since they use more than the public API.
file(GLOB core_sources CONFIGURE_DEPENDS src/*/*.cpp src/cache/*/*.cpp src/extension/light/*.cpp)
cukiln_embed(embedded_source kernels/* src/dialect/headers/* src/dialect/host_lists/*.txt src/reflect/probe.cuh
             src/extension/support/*.h src/extension/light/headers/*)

# A cache entry is a hit only for the code that made it: all that can shape a binary, or what is known of one.
file(GLOB_RECURSE shaping_files CONFIGURE_DEPENDS src/compiler/* src/dialect/* src/model/* src/preprocessor/*
     src/reflect/* src/source/* src/util/* src/worker/* src/extension/* src/prebuild/bootstrap/*)
list(JOIN shaping_files "\n" shaping_list)
file(GENERATE OUTPUT shaping_files.txt CONTENT "${shaping_list}\n")
add_custom_command(OUTPUT revision.cpp DEPENDS ${shaping_files} cmake/Revision.cmake ${PROJECT_BINARY_DIR}/shaping_files.txt
                   COMMAND ${CMAKE_COMMAND} -DLIST=shaping_files.txt -DOUTPUT=revision.cpp
                           -P ${PROJECT_SOURCE_DIR}/cmake/Revision.cmake VERBATIM)

add_library(cukiln_core OBJECT ${core_sources} ${embedded_source} revision.cpp)
target_link_libraries(cukiln_core PUBLIC cukiln_internal ${CUKILN_LIBRARIES})
set_source_files_properties(src/resolve/settings.cpp PROPERTIES COMPILE_DEFINITIONS CUKILN_VERSION="${PROJECT_VERSION}")
add_dependencies(cukiln_core cukiln_worker cukiln_list_devices cukiln_network cukiln_lookups cukiln_lazy_runtime)

add_library(cukiln SHARED)
add_library(cukiln::cukiln ALIAS cukiln)
target_link_libraries(cukiln PRIVATE cukiln_core)
target_include_directories(cukiln PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(cukiln PUBLIC cxx_std_20)
target_link_options(cukiln PRIVATE -Wl,--exclude-libs,ALL -Wl,-Bsymbolic-functions -Wl,-z,nodelete)

file(GLOB tool_sources CONFIGURE_DEPENDS cache_tools/*.cpp)
add_executable(cukiln_tool ${tool_sources})
target_link_libraries(cukiln_tool PRIVATE cukiln_core CLI11::CLI11)
set_target_properties(cukiln_tool PROPERTIES OUTPUT_NAME cukiln)
add_executable(cukiln::command ALIAS cukiln_tool)
include(cmake/package/EmbedBundle.cmake)

include(cmake/Install.cmake)
if(CUKILN_PYTHON)
  add_subdirectory(python)
endif()
if(CUKILN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
