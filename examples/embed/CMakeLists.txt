# cmake -S examples/embed -B build/embed -DCMAKE_PREFIX_PATH=WHERE_STEPPE_IS_INSTALLED
cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

if(NOT TARGET steppe::steppe)
  find_package(steppe REQUIRED)
endif()
add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE steppe::steppe)

# A stream of its own takes CUDA's runtime library, but not its compiler.
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  target_link_libraries(embed PRIVATE CUDA::cudart_static)
  target_compile_definitions(embed PRIVATE WITH_CUDA)
endif()
