# Builds the fused kernels to bitcode for each instruction set; codegen/bitcode.c embeds the files.
set(bitcode_dir ${PROJECT_BINARY_DIR}/bitcode)
file(MAKE_DIRECTORY ${bitcode_dir})
set(kernel_source ${PROJECT_SOURCE_DIR}/core/kernels/fused.simd.c)
foreach(isa IN LISTS WINNOW_ISAS)
  set(bitcode ${bitcode_dir}/kernels.${isa}.bc)
  add_custom_command(
    OUTPUT ${bitcode}
    COMMAND ${LLVM_BINARY_DIR}/clang -std=gnu17 -O2 -fPIC -ffp-contract=off -fno-math-errno -fno-stack-protector
            -DWN_BITCODE $<$<BOOL:${WINNOW_EMULATE_AVX512}>:-DWN_EMULATE_AVX512> ${WINNOW_FLAGS_${isa}}
            -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -MD -MF ${bitcode}.d
            -emit-llvm -c ${kernel_source} -o ${bitcode}
    DEPFILE ${bitcode}.d
    DEPENDS ${kernel_source}
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND bitcode_files ${bitcode})
endforeach()

add_custom_target(winnow_bitcode DEPENDS ${bitcode_files})
add_dependencies(winnow_codegen winnow_bitcode)
set_source_files_properties(codegen/bitcode.c PROPERTIES
  OBJECT_DEPENDS "${bitcode_files}"
  COMPILE_OPTIONS "--embed-dir=${bitcode_dir};-Wno-c23-extensions")
# ccache does not see that an embedded file has changed.
set_target_properties(winnow_codegen PROPERTIES C_COMPILER_LAUNCHER "")
target_include_directories(winnow_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
