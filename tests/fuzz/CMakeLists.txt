# The libFuzzer programs, a project of their own since they need clang. Each test fuzzes for a minute.
cmake_minimum_required(VERSION 3.22)
project(cukiln_fuzz LANGUAGES CXX)
enable_testing()
set(CMAKE_CXX_STANDARD 20)
set(root ${PROJECT_SOURCE_DIR}/../..)
find_package(fmt REQUIRED)

add_compile_options(-g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

file(GLOB seeds seeds/*)
list(APPEND seeds ${root}/tests/golden/entry-v2 ${root}/src/reflect/probe.cuh ${root}/kernels/bias_act.cu)

# Builds NAME.cpp with the files of src that follow its name.
function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${root}/src/)
  add_executable(${name} ${name}.cpp stand_ins.cpp ${ARGN} ${root}/src/util/text.cpp)
  target_include_directories(${name} PRIVATE ${root}/include ${root}/src)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  file(COPY ${seeds} DESTINATION ${name}_corpus)
  add_test(NAME ${name} COMMAND ${name} -max_total_time=60 -malloc_limit_mb=64 -timeout=10 ${name}_corpus)
endfunction()

add_fuzzer(entry cache/entry_format.cpp model/entry.cpp model/fingerprint.cpp model/names.cpp model/request.cpp model/target.cpp util/digest.cpp)
add_fuzzer(scanners dialect/directive_edits.cpp dialect/function_uses.cpp dialect/host_functions.cpp dialect/literal_edits.cpp
           dialect/macro_calls.cpp dialect/syntax.cpp dialect/tested_calls.cpp dialect/variable_scopes.cpp source/declarations.cpp
           source/header_macros.cpp source/includes.cpp source/lexer.cpp source/source_words.cpp util/guarded.cpp)

file(GLOB preprocessor_sources RELATIVE ${root}/src ${root}/src/preprocessor/*.cpp)
add_fuzzer(preprocessor ${preprocessor_sources} source/lexer.cpp source/line_marker.cpp)

set(outline_sources dialect/declaration_parser.cpp dialect/declaration_reader.cpp dialect/host_names.cpp
    dialect/imitated_macros.cpp dialect/outline.cpp dialect/preprocessed.cpp dialect/syntax.cpp dialect/template_arguments.cpp
    source/host_folders.cpp source/lexer.cpp source/line_marker.cpp)
add_fuzzer(outline ${outline_sources})
add_fuzzer(device_view ${outline_sources} dialect/blame.cpp dialect/device_view.cpp dialect/host_assertions.cpp dialect/injected_friends.cpp
           dialect/keep_rules.cpp dialect/message_strings.cpp dialect/lacked_namespaces.cpp dialect/tensor_classes.cpp
           dialect/free_names.cpp dialect/tested_calls.cpp
           dialect/layout_edits.cpp dialect/nvrtc_edits.cpp dialect/reachability.cpp dialect/recovery.cpp dialect/rendering.cpp)

add_fuzzer(host_view dialect/host_declarations.cpp dialect/host_lines.cpp dialect/host_pruning.cpp dialect/host_skeleton.cpp
           dialect/host_syntax.cpp dialect/host_text.cpp dialect/host_view.cpp
           source/declarations.cpp source/expression.cpp source/includes.cpp source/lexer.cpp util/digest.cpp util/guarded.cpp)

add_fuzzer(ptx reflect/certain_pointers.cpp reflect/effects.cpp reflect/instructions.cpp reflect/ptx.cpp reflect/storage.cpp)
add_fuzzer(logs compiler/diagnostics.cpp reflect/demangle.cpp source/lexer.cpp source/renamed_math.cpp)
