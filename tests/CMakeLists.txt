find_package(GTest QUIET)
if(NOT TARGET GTest::gmock_main)
  message(FATAL_ERROR "The tests need GoogleTest. On Debian or Ubuntu, install the packages libgtest-dev and libgmock-dev.")
endif()

# A libcuda that records what it is asked, and a library that makes the filesystem misbehave.
add_library(standin_driver SHARED standin/driver.cpp)
add_library(standin_filesystem MODULE standin/filesystem.cpp)
target_link_libraries(standin_driver PRIVATE cukiln_internal)
target_link_libraries(standin_filesystem PRIVATE cukiln_internal)
set_target_properties(standin_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(standin_driver standin_filesystem PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin
                                                                   CXX_VISIBILITY_PRESET default)

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(cukiln_tests ${test_sources})
target_include_directories(cukiln_tests PRIVATE .)
target_compile_options(cukiln_tests PRIVATE -O0)
target_compile_definitions(cukiln_tests PRIVATE CUKILN_GOLDEN="${CMAKE_CURRENT_SOURCE_DIR}/golden"
                                                CUKILN_PACKAGES="${CUKILN_NVRTC_INCLUDE}/../../..")
target_link_libraries(cukiln_tests PRIVATE cukiln_core standin_driver GTest::gmock_main)
add_test(NAME cukiln_tests COMMAND cukiln_tests)

# These are linked into programs by tests/fuzz; here they are only kept compiling.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(cukiln_fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(cukiln_fuzz_targets PRIVATE cukiln_internal)

# The programs that need a GPU, which `./dev wheel` puts beside the wheel.
function(cukiln_gpu_program name source)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/${source})
  target_link_libraries(${name} PRIVATE cukiln ${CMAKE_DL_LIBS})
  target_include_directories(${name} SYSTEM PRIVATE ${CUKILN_CUDA_INCLUDE} ${CUKILN_NVRTC_INCLUDE})
  install(TARGETS ${name} RUNTIME DESTINATION . COMPONENT gpu EXCLUDE_FROM_ALL)
endfunction()
cukiln_gpu_program(saxpy_example examples/cpp/saxpy.cpp)
cukiln_gpu_program(launch_benchmark benchmarks/launch.cpp)
cukiln_gpu_program(bare_nvrtc benchmarks/bare_nvrtc.cpp)
