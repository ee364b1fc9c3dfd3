# Installs the library for find_package(steppe). A wheel installs its own copy beside the module.
if(SKBUILD)
  return()
endif()
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/steppe)
install(TARGETS steppe EXPORT steppe)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT steppe NAMESPACE steppe:: FILE steppeConfig.cmake DESTINATION ${config_folder})
write_basic_package_version_file(steppeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/steppeConfigVersion.cmake DESTINATION ${config_folder})
