file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core ${sources})
target_include_directories(_core PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(_core PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(_core PRIVATE $<$<BOOL:${WIN32}>:NOMINMAX WIN32_LEAN_AND_MEAN>)
target_compile_options(_core PRIVATE
  "$<IF:$<CXX_COMPILER_ID:MSVC>,/W3,-Wall;-Wextra;-Wno-missing-field-initializers>")
install(TARGETS _core LIBRARY DESTINATION mangekyo COMPONENT modules)

# Called by a backend's folder on the platforms that have its API.
function(add_backend)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  target_sources(_core PRIVATE ${sources})
  set_property(GLOBAL APPEND_STRING PROPERTY backends "BACKEND(${name})\n")
endfunction()

# Generates a loader that keeps its function pointers in a struct, so that devices share nothing.
function(add_glad_loader name api extensions)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/glad_${name})
  list(JOIN extensions "," extensions)
  add_custom_command(
    OUTPUT ${out}/src/${name}.c ${out}/include/glad/${name}.h
    COMMAND ${Python_EXECUTABLE} -m glad --quiet --reproducible --out-path ${out} --api ${api}
            --extensions ${extensions} c --mx
    VERBATIM)
  add_library(glad_${name} STATIC ${out}/src/${name}.c)
  target_include_directories(glad_${name} SYSTEM PUBLIC ${out}/include)
  target_link_libraries(_core PRIVATE glad_${name})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

get_property(backends GLOBAL PROPERTY backends)
file(CONFIGURE OUTPUT backends.inc CONTENT "${backends}")
