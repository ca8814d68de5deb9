cmake_minimum_required(VERSION 3.25)
project(mangekyo LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(cpp)

# CPU references that NumPy cannot vectorise.
file(GLOB references CONFIGURE_DEPENDS python/mangekyo/workloads/*.pyx)
foreach(reference IN LISTS references)
  cmake_path(GET reference STEM name)
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${Python_EXECUTABLE} -m cython -3 ${reference} --output-file ${name}.c
    DEPENDS ${reference})
  python_add_library(${name} MODULE ${name}.c WITH_SOABI)
  target_compile_options(${name} PRIVATE $<$<NOT:$<C_COMPILER_ID:MSVC>>:-fno-math-errno>)
  install(TARGETS ${name} LIBRARY DESTINATION mangekyo/workloads COMPONENT modules)
endforeach()

install(DIRECTORY shaders DESTINATION mangekyo COMPONENT shaders)
if(SKBUILD)
  include(cmake/bundle.cmake)
endif()
