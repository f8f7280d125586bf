# cukiln_embed_bundle(TARGET NAME name MANIFESTS file... [ARCHS arch...] [KEY private.pem])
#
# Builds the bundle of some manifests or recordings into TARGET. Its sources can then include <name>.hpp, and call
# `cukiln::Bundle name()`.
function(cukiln_embed_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "NAME;KEY" "MANIFESTS;ARCHS")
  if(given_UNPARSED_ARGUMENTS OR given_KEYWORDS_MISSING_VALUES OR NOT given_MANIFESTS)
    message(FATAL_ERROR "usage: cukiln_embed_bundle(TARGET NAME name MANIFESTS file... [ARCHS arch...] [KEY private.pem])")
  endif()
  if(NOT "${given_NAME}" MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "cukiln_embed_bundle: NAME must be one that a C++ function can have, not `${given_NAME}`")
  endif()
  set(name ${given_NAME})
  # Two libraries in one program may both use this name, and each must get its own bundle.
  string(MAKE_C_IDENTIFIER "cukiln_bundles_of_${PROJECT_NAME}_${target}" scope)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_bundles")
  set(bundle "${folder}/${name}.kiln")

  # It runs at every build, since only cukiln knows the kernels' headers. If nothing has changed, it compiles nothing
  # and leaves the file alone.
  set(archs ${given_ARCHS})
  list(TRANSFORM archs PREPEND "--arch=")
  add_custom_target(${target}_${name} COMMAND cukiln::command bundle create ${given_MANIFESTS} ${archs} -o "${bundle}"
                    BYPRODUCTS "${bundle}" WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  add_dependencies(${target} ${target}_${name})

  if(given_KEY)
    get_filename_component(key "${given_KEY}" ABSOLUTE)
    set(signed "${folder}/${name}.signed.kiln")
    add_custom_command(OUTPUT "${signed}" DEPENDS "${bundle}" "${key}"
                       COMMAND cukiln::command bundle sign "${bundle}" --key "${key}" -o "${signed}" VERBATIM)
    set(bundle "${signed}")
  endif()

  # The path stands in an assembler's string, inside one of C++.
  string(REPLACE "\\" "\\\\\\\\" quoted_bundle "${bundle}")
  string(REPLACE "\"" "\\\\\\\"" quoted_bundle "${quoted_bundle}")
  foreach(suffix IN ITEMS hpp cpp)
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded_bundle.${suffix}.in" "${folder}/${name}.${suffix}" @ONLY)
  endforeach()
  # With link-time optimisation, the assembler would read the file only at the link, which would not know to run again.
  set_source_files_properties("${folder}/${name}.cpp" TARGET_DIRECTORY ${target}
                              PROPERTIES OBJECT_DEPENDS "${bundle}" COMPILE_OPTIONS -fno-lto)
  target_sources(${target} PRIVATE "${folder}/${name}.cpp")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
