file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(steppe_bench ${sources})
target_link_libraries(steppe_bench PRIVATE steppe::steppe)
set_target_properties(steppe_bench PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
