# What `find_package(cukiln)` reads.
include(${CMAKE_CURRENT_LIST_DIR}/cukilnTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/EmbedBundle.cmake)
