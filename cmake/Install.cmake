# Every path in an install is relative to another, so the tree can be moved. A wheel has this same tree in its package.
include(CMakePackageConfigHelpers)

install(TARGETS cukiln EXPORT cukiln-targets LIBRARY DESTINATION lib)
set_target_properties(cukiln_tool PROPERTIES EXPORT_NAME command)
install(TARGETS cukiln_tool EXPORT cukiln-targets RUNTIME DESTINATION bin)
install(TARGETS cukiln_worker cukiln_list_devices cukiln_network cukiln_lookups cukiln_lazy_runtime DESTINATION libexec/cukiln)
install(FILES src/prebuild/bootstrap/bootstrap.cpp DESTINATION libexec/cukiln)
install(PROGRAMS src/toolchain/nvcc_stand_in.sh DESTINATION libexec/cukiln RENAME nvcc)
install(DIRECTORY include/cukiln DESTINATION include)
install(EXPORT cukiln-targets NAMESPACE cukiln:: FILE cukilnTargets.cmake DESTINATION lib/cmake/cukiln)
install(DIRECTORY cmake/package/ DESTINATION lib/cmake/cukiln)
write_basic_package_version_file(cukilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/cukilnConfigVersion.cmake DESTINATION lib/cmake/cukiln)
