# Finds what needs more than a name to link. `tools/dev` installs all of it.
find_package(Threads REQUIRED)

# The shared libpg_query exports PostgreSQL's own symbols, which would clash in a host process.
find_library(PG_QUERY_ARCHIVE libpg_query.a REQUIRED)
set(PG_QUERY_LIBRARIES ${PG_QUERY_ARCHIVE} protobuf-c)

# For its Snappy decoder: storage/parquet/codecs.c says why. The archive also has copies of xxHash, LZ4 and cJSON, which
# must not stand in for the real ones, so only that member is linked.
find_library(RDKAFKA_ARCHIVE librdkafka.a REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${RDKAFKA_ARCHIVE})
file(ARCHIVE_EXTRACT INPUT ${RDKAFKA_ARCHIVE} DESTINATION ${PROJECT_BINARY_DIR}/rdkafka PATTERNS snappy.o)
set(SNAPPY_DECODER_OBJECT ${PROJECT_BINARY_DIR}/rdkafka/snappy.o)

# Linked statically, LLVM adds a third as much to process start.
find_program(LLVM_CONFIG llvm-config-19 REQUIRED)
function(llvm_config variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${variable} ${output} PARENT_SCOPE)
endfunction()
llvm_config(LLVM_INCLUDE_DIR --includedir)
llvm_config(LLVM_BINARY_DIR --bindir)
llvm_config(LLVM_LIBRARIES --link-static --libfiles orcjit passes bitreader linker x86codegen)
list(APPEND LLVM_LIBRARIES stdc++ z zstd)
