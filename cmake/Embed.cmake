# Puts the files of a folder in the library, for `embedded_file`. It runs at configure time, which an edit of any of
# them sets off again.
function(cukiln_embed result folder)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_SOURCE_DIR}/${folder}/*)
  set(body "")
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    file(READ ${PROJECT_SOURCE_DIR}/${folder}/${name} text)
    string(APPEND body "  if (path == \"${name}\") return R\"cukiln(${text})cukiln\";\n")
  endforeach()
  set(output ${PROJECT_BINARY_DIR}/embedded.cpp)
  file(WRITE ${output}.new "#include \"util/embedded.hpp\"\n\n"
       "std::optional<std::string_view> cukiln::embedded_file(std::string_view path) {\n${body}  return std::nullopt;\n}\n")
  file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
  set(${result} ${output} PARENT_SCOPE)
endfunction()
