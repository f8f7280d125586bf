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
