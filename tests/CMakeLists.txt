include(FetchContent)
FetchContent_Declare(googletest
  URL https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz
  DOWNLOAD_EXTRACT_TIMESTAMP ON
  FIND_PACKAGE_ARGS 1.12 NAMES GTest)
set(INSTALL_GTEST OFF)
FetchContent_MakeAvailable(googletest)

add_executable(steppe_tests)
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
steppe_sources(steppe_tests ${tests} ${support})
target_include_directories(steppe_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(steppe_tests PRIVATE steppe steppe_internals GTest::gmock GTest::gtest_main
                      $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)

# Optimising assertions takes far longer than running them. Heavy loops belong in support/.
set_source_files_properties(${tests} PROPERTIES COMPILE_OPTIONS -O0)

# The binary also runs from any folder that holds a copy of libsteppe.so.
set_target_properties(steppe_tests PROPERTIES BUILD_RPATH $ORIGIN BUILD_RPATH_USE_ORIGIN ON)

add_test(NAME steppe_tests COMMAND steppe_tests --gtest_brief=1)
