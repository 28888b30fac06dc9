/* cmake/Codegen.cmake makes the files that are embedded here. */
#include "codegen/bitcode.h"

#include <llvm-c/BitReader.h>

static _Alignas(4) const unsigned char portable[] = {
#embed "kernels.portable.bc"
};
static _Alignas(4) const unsigned char avx2[] = {
#embed "kernels.avx2.bc"
};
static _Alignas(4) const unsigned char avx512[] = {
#embed "kernels.avx512.bc"
};

static const struct {
    const unsigned char *bytes;
    size_t size;
} modules[WN_ISA_COUNT] = {{portable, sizeof portable}, {avx2, sizeof avx2}, {avx512, sizeof avx512}};

LLVMModuleRef wn_bitcode_load(LLVMContextRef context, wn_isa isa) {
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange((const char *)modules[isa].bytes, modules[isa].size, "kernels", false);
    LLVMModuleRef kernels;
    if (LLVMGetBitcodeModuleInContext2(context, buffer, &kernels)) return NULL;
    for (int kernel = 0; kernel < WN_FUSED_KERNEL_COUNT; kernel++) {
        LLVMSetLinkage(wn_bitcode_kernel(kernels, (wn_kernel)kernel), LLVMLinkOnceODRLinkage);
    }
    return kernels;
}

#define KERNEL_NAME(name) "wn_lanes_" #name,

LLVMValueRef wn_bitcode_kernel(LLVMModuleRef kernels, wn_kernel kernel) {
    static const char *const names[] = {WN_FUSED_KERNELS(KERNEL_NAME)};
    return LLVMGetNamedFunction(kernels, names[kernel]);
}
