# Finds the libraries that cukiln is built from. One that the system lacks is fetched at a pinned version; with
# -DCUKILN_FETCH=OFF, the error names the package to install.
include(FetchContent)
option(CUKILN_FETCH "Fetch the libraries that the system lacks" ON)
set(BUILD_SHARED_LIBS OFF)
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(CMAKE_POLICY_DEFAULT_CMP0135 NEW)
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)

function(cukiln_fetch name debian_package repository tag)
  set(advice "cukiln needs ${name}. On Debian or Ubuntu, install the package ${debian_package}.")
  if(NOT CUKILN_FETCH)
    message(FATAL_ERROR "${advice}")
  endif()
  message(WARNING "${advice} Fetching it from GitHub instead.")
  FetchContent_Declare(${name} URL https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz ${ARGN})
  FetchContent_MakeAvailable(${name})
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
  if(EXISTS ${${name}_BINARY_DIR}/cmake_install.cmake OR EXISTS ${${name}_BINARY_DIR}/CMakeFiles)
    set_property(DIRECTORY ${${name}_SOURCE_DIR} PROPERTY EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# For the libraries that Debian ships with no CMake package, or with a broken one.
function(cukiln_find_plain target header library)
  find_path(${target}_INCLUDE ${header})
  find_library(${target}_LIBRARY ${library})
  if(${target}_INCLUDE AND ${target}_LIBRARY)
    add_library(${target} UNKNOWN IMPORTED)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${${target}_LIBRARY}
                                               INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE})
  endif()
endfunction()

find_package(Threads REQUIRED)

find_package(OpenSSL QUIET COMPONENTS Crypto)
if(NOT TARGET OpenSSL::Crypto)
  message(FATAL_ERROR "cukiln needs OpenSSL. On Debian or Ubuntu, install the package libssl-dev.")
endif()

find_package(CURL 7.75 QUIET)
if(NOT CURL_FOUND)
  message(FATAL_ERROR "cukiln needs libcurl 7.75 or later. On Debian or Ubuntu, install the package libcurl4-openssl-dev.")
endif()

find_package(fmt 8 QUIET)
if(NOT fmt_FOUND)
  set(FMT_SYSTEM_HEADERS ON)
  cukiln_fetch(fmt libfmt-dev fmtlib/fmt 9.1.0)
endif()

find_package(nlohmann_json 3.10 QUIET)
if(NOT nlohmann_json_FOUND)
  cukiln_fetch(json nlohmann-json3-dev nlohmann/json v3.11.2)
endif()

find_package(tomlplusplus 3 QUIET)
if(NOT tomlplusplus_FOUND)
  cukiln_fetch(tomlplusplus libtomlplusplus-dev marzer/tomlplusplus v3.3.0)
endif()

find_package(CLI11 2 QUIET)
if(NOT CLI11_FOUND)
  cukiln_fetch(cli11 libcli11-dev CLIUtils/CLI11 v2.1.2)
endif()

find_path(xxhash_SOURCE_DIR xxhash.h)
if(NOT xxhash_SOURCE_DIR)
  cukiln_fetch(xxhash libxxhash-dev Cyan4973/xxHash v0.8.1)
endif()
add_library(xxhash INTERFACE IMPORTED)
target_include_directories(xxhash INTERFACE ${xxhash_SOURCE_DIR})

cukiln_find_plain(zip zip.h zip)
if(NOT TARGET zip)
  foreach(feature IN ITEMS BUILD_TOOLS BUILD_REGRESS BUILD_EXAMPLES BUILD_DOC LIBZIP_DO_INSTALL ENABLE_BZIP2 ENABLE_LZMA
                           ENABLE_GNUTLS ENABLE_MBEDTLS ENABLE_OPENSSL)
    set(${feature} OFF CACHE BOOL "")
  endforeach()
  cukiln_fetch(libzip libzip-dev nih-at/libzip v1.7.3)
endif()

cukiln_find_plain(zstd zstd.h zstd)
if(NOT TARGET zstd)
  foreach(feature IN ITEMS ZSTD_BUILD_PROGRAMS ZSTD_BUILD_SHARED ZSTD_BUILD_TESTS)
    set(${feature} OFF CACHE BOOL "")
  endforeach()
  cukiln_fetch(zstd libzstd-dev facebook/zstd v1.5.4 SOURCE_SUBDIR build/cmake)
  add_library(zstd INTERFACE IMPORTED)
  target_include_directories(zstd INTERFACE ${zstd_SOURCE_DIR}/lib)
  target_link_libraries(zstd INTERFACE libzstd_static)
endif()

find_path(hiredis_HEADER_DIR hiredis.h PATH_SUFFIXES hiredis)
cukiln_find_plain(hiredis hiredis/hiredis.h hiredis)
if(TARGET hiredis)
  target_include_directories(hiredis INTERFACE ${hiredis_HEADER_DIR})
else()
  set(DISABLE_TESTS ON CACHE BOOL "")
  cukiln_fetch(hiredis libhiredis-dev redis/hiredis v1.2.0)
endif()

set(CUKILN_LIBRARIES fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus xxhash zip zstd hiredis OpenSSL::Crypto)

# Only CUDA's headers are needed, and NVIDIA's wheels have them as a toolkit does.
find_package(Python 3.10 QUIET COMPONENTS Interpreter)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*filter(None, sys.path), sep=';', end='')"
                  OUTPUT_VARIABLE CUKILN_PACKAGE_DIRS)
endif()

function(cukiln_find_header variable header package)
  # The environment of an isolated build is gone by the next one.
  if(${variable} AND NOT EXISTS ${${variable}}/${header})
    unset(${variable} CACHE)
  endif()
  find_path(${variable} ${header} HINTS ${CUKILN_PACKAGE_DIRS} ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX
            PATHS /usr/local/cuda PATH_SUFFIXES ${ARGN} include)
  if(NOT ${variable})
    message(FATAL_ERROR "cukiln needs ${header}. Run `pip install ${package}`.")
  endif()
endfunction()

cukiln_find_header(CUKILN_CUDA_INCLUDE cuda.h nvidia-cuda-runtime nvidia/cu13/include nvidia/cuda_runtime/include)
cukiln_find_header(CUKILN_NVTX_INCLUDE nvtx3/nvToolsExt.h nvidia-nvtx nvidia/cu13/include nvidia/nvtx/include)
cukiln_find_header(CUKILN_LINKER_INCLUDE nvJitLink.h nvidia-nvjitlink nvidia/cu13/include nvidia/nvjitlink/include)
cukiln_find_header(CUKILN_NVRTC_INCLUDE nvrtc.h nvidia-cuda-nvrtc nvidia/cu13/include nvidia/cuda_nvrtc/include)
