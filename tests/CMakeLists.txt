include(FetchContent)
FetchContent_Declare(googletest
  URL https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz
  DOWNLOAD_EXTRACT_TIMESTAMP ON
  FIND_PACKAGE_ARGS 1.12 NAMES GTest)
set(INSTALL_GTEST OFF)
FetchContent_MakeAvailable(googletest)

# Optimising or instrumenting assertions takes far longer than running them. So tests get neither
# the optimiser nor UBSan, and their heavy loops belong in support/.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=undefined>)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(steppe_test_support OBJECT ${support})
target_compile_options(steppe_test_support PRIVATE -O1)
target_include_directories(steppe_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(steppe_test_support PUBLIC steppe steppe_internals GTest::gmock
                      $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(steppe_tests)
steppe_sources(steppe_tests ${tests})
target_compile_options(steppe_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
target_precompile_headers(steppe_tests PRIVATE <gmock/gmock.h> <random>)
target_link_libraries(steppe_tests PRIVATE steppe_test_support GTest::gtest_main)

# The binary also runs from any folder that holds a copy of libsteppe.so.
set_target_properties(steppe_tests PROPERTIES BUILD_RPATH $ORIGIN BUILD_RPATH_USE_ORIGIN ON)

add_test(NAME steppe_tests COMMAND steppe_tests --gtest_brief=1)
