find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3.1 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(_core PROPERTIES UNITY_BUILD ${STEPPE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_core PRIVATE steppe)
target_compile_definitions(_core PRIVATE STEPPE_VERSION="${PROJECT_VERSION}")

# The build folder gets the package as a wheel has it, so PYTHONPATH=BUILD/python is all it needs.
set(package ${CMAKE_CURRENT_BINARY_DIR}/steppe)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN
                                       BUILD_WITH_INSTALL_RPATH ON)
file(GLOB package_files CONFIGURE_DEPENDS steppe/*.py steppe/*.pyi steppe/py.typed)
add_custom_command(OUTPUT ${package}/libsteppe.so
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:steppe> ${package_files} ${package}
                   DEPENDS steppe ${package_files})
add_custom_target(python_package ALL DEPENDS _core ${package}/libsteppe.so)

if(SKBUILD)
  install(TARGETS _core steppe LIBRARY DESTINATION steppe)
endif()
