find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(steppe SHARED)
add_library(steppe::steppe ALIAS steppe)
target_compile_features(steppe PUBLIC cxx_std_20)
target_include_directories(steppe PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(steppe PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)
set_target_properties(steppe PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

# What it takes to compile against the headers under src/, as the library and its tests do.
add_library(steppe_internals INTERFACE)
target_include_directories(steppe_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(steppe_internals INTERFACE
  $<$<BOOL:${STEPPE_SHRINK_TILES}>:STEPPE_SHRINK_TILES>
  $<$<STREQUAL:${STEPPE_ACCELERATOR},cuda>:STEPPE_WITH_CUDA>
  $<$<STREQUAL:${STEPPE_ACCELERATOR},emulated>:STEPPE_WITH_EMULATOR>)
target_compile_options(steppe_internals INTERFACE
  $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr --Werror=cross-execution-space-call>)
target_link_libraries(steppe PRIVATE $<BUILD_INTERFACE:steppe_internals> OpenMP::OpenMP_CXX)

# Adds sources to a target. Those that include exec/launch.hpp hold kernels, and go to nvcc.
function(steppe_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} launches REGEX "#include \"exec/launch.hpp\"")
    if(launches AND CMAKE_CUDA_COMPILER_LOADED)
      set_source_files_properties(${source} PROPERTIES LANGUAGE CUDA)
    endif()
  endforeach()
endfunction()

# Each layer uses only those before it.
set(folders exec exec/cpu column segments select interop unicode strings regex text convert keys
    tdigest aggregate compute)
if(STEPPE_ACCELERATOR STREQUAL none)
  list(APPEND folders exec/none)
else()
  list(APPEND folders exec/${STEPPE_ACCELERATOR})
endif()
list(TRANSFORM folders APPEND /*.cpp)
file(GLOB sources CONFIGURE_DEPENDS ${folders})
steppe_sources(steppe ${sources})

# nvcc spends longer on the headers of most files than on their kernels.
set_target_properties(steppe PROPERTIES UNITY_BUILD ${STEPPE_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

if(STEPPE_ACCELERATOR STREQUAL cuda)
  target_link_libraries(steppe PRIVATE $<BUILD_INTERFACE:CUDA::cudart_static>)
  # GPUs older than every architecture built for are not offered as devices.
  set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  list(SORT architectures COMPARE NATURAL)
  string(REGEX MATCH "^[0-9]+" oldest "${architectures}")
  math(EXPR oldest_major "(${oldest} + 0) / 10")
  set_source_files_properties(exec/cuda/driver.cpp PROPERTIES
                              COMPILE_DEFINITIONS STEPPE_OLDEST_CUDA_MAJOR=${oldest_major})
endif()
