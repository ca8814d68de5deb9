# What a wheel carries besides this project's own code. NOTICE lists it.
set(licences ${SKBUILD_METADATA_DIR}/licenses)

# These put code into the modules. Each licence is taken from the version that built them.
foreach(package IN ITEMS pybind11 glad2)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "from importlib.metadata import files; print(next(f.locate().as_posix() for f in files('${package}') if f.name == 'LICENSE'))"
    OUTPUT_VARIABLE licence OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${licence} DESTINATION ${licences}/${package} COMPONENT bundle)
endforeach()

# `tools/build-wheel --fetch-only` fills this folder. Other builds use the glslang on PATH.
option(BUNDLE_GLSLANG "Put build/glslang into the wheel" OFF)
if(BUNDLE_GLSLANG)
  set(glslang ${PROJECT_SOURCE_DIR}/build/glslang)
  install(DIRECTORY ${glslang}/package/ DESTINATION mangekyo USE_SOURCE_PERMISSIONS COMPONENT bundle)
  install(DIRECTORY ${glslang}/licenses/ DESTINATION ${licences} COMPONENT bundle)
endif()
