find_package(GTest QUIET)
if(NOT TARGET GTest::gmock_main)
  message(FATAL_ERROR "The tests need GoogleTest. On Debian or Ubuntu, install the packages libgtest-dev and libgmock-dev.")
endif()

# A libcuda that records what it is asked, a library that makes the filesystem misbehave, and one that prints NVTX ranges.
add_library(standin_driver SHARED standin/driver.cpp)
add_library(standin_filesystem MODULE standin/filesystem.cpp)
add_library(standin_profiler MODULE standin/profiler.cpp)
foreach(target IN ITEMS standin_driver standin_filesystem standin_profiler)
  target_link_libraries(${target} PRIVATE cukiln_internal)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin CXX_VISIBILITY_PRESET default)
endforeach()
set_target_properties(standin_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(cukiln_tests ${test_sources})
target_include_directories(cukiln_tests PRIVATE .)
cukiln_find_header(CUKILN_DLPACK_INCLUDE dlpack/dlpack.h apache-tvm-ffi tvm_ffi/include)
target_include_directories(cukiln_tests SYSTEM PRIVATE ${CUKILN_DLPACK_INCLUDE})
target_compile_options(cukiln_tests PRIVATE -O0)
target_compile_definitions(cukiln_tests PRIVATE CUKILN_GOLDEN="${CMAKE_CURRENT_SOURCE_DIR}/golden"
                                                CUKILN_PACKAGES="${CUKILN_NVRTC_INCLUDE}/../../..")
target_link_libraries(cukiln_tests PRIVATE cukiln_core standin_driver GTest::gmock_main)
add_test(NAME cukiln_tests COMMAND cukiln_tests)

# These are linked into programs by tests/fuzz; here they are only kept compiling.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(cukiln_fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(cukiln_fuzz_targets PRIVATE cukiln_internal)

# What the GPU tests and the benchmarks run, which `./dev wheel` puts beside the wheel.
add_executable(saxpy_example ${PROJECT_SOURCE_DIR}/examples/cpp/saxpy.cpp)
add_executable(bare_nvrtc ${PROJECT_SOURCE_DIR}/benchmarks/bare_nvrtc.cpp)
add_executable(interfaces ${PROJECT_SOURCE_DIR}/benchmarks/interfaces.cpp)
add_library(launch_loops MODULE ${PROJECT_SOURCE_DIR}/benchmarks/launch.cpp)
set_target_properties(launch_loops PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CXX_VISIBILITY_PRESET default)
target_link_libraries(saxpy_example PRIVATE cukiln)
target_link_libraries(bare_nvrtc PRIVATE cukiln_internal)
target_link_libraries(interfaces PRIVATE cukiln)
target_link_libraries(launch_loops PRIVATE cukiln cukiln_internal)
install(TARGETS saxpy_example bare_nvrtc interfaces launch_loops DESTINATION . COMPONENT gpu EXCLUDE_FROM_ALL)

# tests/install builds this against an installed tree; here it is only kept compiling.
add_library(cukiln_user_project OBJECT install/project/main.cpp)
target_link_libraries(cukiln_user_project PRIVATE cukiln)

# Each packaged extension compiles this for itself; here it is only kept compiling.
add_library(cukiln_bootstrap OBJECT ${PROJECT_SOURCE_DIR}/src/prebuild/bootstrap/bootstrap.cpp)
