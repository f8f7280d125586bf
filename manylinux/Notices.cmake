# Puts in the wheel the licences of the libraries that it bundles, and of the headers that are compiled into it.
set(licences ${SKBUILD_METADATA_DIR}/licenses)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/NOTICE DESTINATION ${licences})

foreach(package IN ITEMS bzip2 cli11 fmt keyutils krb5 libcurl libhiredis libnghttp2 libssh2 libzip nlohmann_json openssl
                         tomlplusplus xxhash zstd)
  file(GLOB record ${CUKILN_CONDA_PREFIX}/conda-meta/${package}-[0-9]*.json)
  file(READ ${record} record)
  string(JSON folder GET "${record}" extracted_package_dir)
  string(JSON version GET "${record}" version)
  install(DIRECTORY ${folder}/info/licenses/ DESTINATION ${licences}/${package}-${version})
  # The LGPL also asks for the changes to the source, and for the scripts that built it.
  string(JSON licence GET "${record}" license)
  if(licence MATCHES "LGPL")
    install(DIRECTORY ${folder}/info/recipe DESTINATION ${licences}/${package}-${version})
  endif()
endforeach()

file(GLOB pybind11_licence ${pybind11_INCLUDE_DIR}/../../pybind11-*.dist-info/licenses/LICENSE)
install(FILES "${pybind11_licence}" DESTINATION ${licences}/pybind11-${pybind11_VERSION})
