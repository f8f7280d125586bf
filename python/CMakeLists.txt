find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3 CONFIG REQUIRED)
cukiln_find_header(CUKILN_DLPACK_INCLUDE dlpack/dlpack.h apache-tvm-ffi tvm_ffi/include)

# The bindings see only the public API.
file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_include_directories(_core SYSTEM PRIVATE ${CUKILN_DLPACK_INCLUDE})
target_link_libraries(_core PRIVATE cukiln)
# A launch passes through several of these files, and each call between them shows in its time.
target_compile_options(_core PRIVATE -flto)
target_link_options(_core PRIVATE -flto=auto)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS _core LIBRARY DESTINATION .)

# What is linked into each extension that has light headers. It calls Python, by the limited API of 3.10.
set(light ${PROJECT_SOURCE_DIR}/src/extension/light)
file(GLOB light_sources CONFIGURE_DEPENDS ${light}/runtime/*.cpp)
add_library(cukiln_light_runtime STATIC ${light_sources})
target_include_directories(cukiln_light_runtime SYSTEM PRIVATE ${light}/runtime ${light}/headers ${Python_INCLUDE_DIRS})
# Only the types that kernels share are taken from there. Its other headers have the names of the system's.
target_compile_options(cukiln_light_runtime PRIVATE -idirafter ${PROJECT_SOURCE_DIR}/src/dialect/headers)
target_compile_definitions(cukiln_light_runtime PRIVATE Py_LIMITED_API=0x030A0000)
set_target_properties(cukiln_light_runtime PROPERTIES PREFIX "" OUTPUT_NAME light_runtime
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/cukiln)
add_dependencies(_core cukiln_light_runtime)
install(TARGETS cukiln_light_runtime ARCHIVE DESTINATION libexec/cukiln)

# Only manylinux/Toolchain.cmake sets this, for the wheels that bundle their libraries.
if(CUKILN_CONDA_PREFIX)
  include(${PROJECT_SOURCE_DIR}/manylinux/Notices.cmake)
endif()
