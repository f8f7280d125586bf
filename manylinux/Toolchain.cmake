# Builds for glibc 2.28 and the libstdc++ of g++ 8, as RHEL 8 has them, with what `./dev wheel` has installed.
get_filename_component(manylinux ${CMAKE_CURRENT_LIST_DIR}/../build/manylinux ABSOLUTE)
set(CUKILN_CONDA_PREFIX ${manylinux}/tools)

set(CMAKE_C_COMPILER ${CUKILN_CONDA_PREFIX}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${CUKILN_CONDA_PREFIX}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CXX_COMPILER_LAUNCHER ccache)
list(APPEND CMAKE_PREFIX_PATH ${CUKILN_CONDA_PREFIX})

# The linker takes all that it can from the old shared libstdc++, and only the newer parts, such as std::filesystem,
# from the compiler's static one, whose symbols it hides. So cukiln and the program that uses it share one runtime for
# exceptions, which a wholly static libstdc++ would not give. Red Hat's gcc-toolset works in the same way.
#
# conda-forge's compiler would add a search path for libraries to each file, which its built-in specs do not.
set(CMAKE_CXX_STANDARD_LIBRARIES
    "${manylinux}/libstdc++/lib/libstdc++.so.6 -static-libstdc++ -Wl,--exclude-libs,libstdc++.a -specs=builtin.specs")
