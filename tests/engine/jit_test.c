/* Every fused kernel compiles for every instruction set, and a scan's loop is made of vector instructions. */
#include "codegen/jit.h"
#include "tests/engine/random_rows.h"

#include "core/clock.h"
#include "core/memory_pressure.h"
#include "core/program/keys.h"

#include <criterion/criterion.h>

static wn_builder *open_builder(const test_bench *bench, wn_isa isa, winnow_error *err) {
    wn_builder *builder;
    cr_assert_eq(wn_builder_create(&(wn_evaluation){bench->arena, .isa = isa}, 0, &builder, err), WINNOW_OK);
    return builder;
}

static wn_loop_list loops_of(const wn_builder *builder) {
    return (wn_loop_list){builder->program->loops.items, .count = builder->program->loops.count};
}

static wn_loop_list filter_loops(const test_bench *bench, wn_isa isa, wn_key_filter_kind kind, uint32_t width) {
    winnow_error err;
    wn_builder *builder = open_builder(bench, isa, &err);
    const wn_register packed = wn_fixed_state_register(builder, (wn_kernel_state){.packed.width = width});
    const wn_register values =
        wn_emit_kernel(builder, WN_KERNEL_unpack, WN_LAYOUT_I32, (wn_kernel_inputs){.state = packed});
    const wn_operand key = {WN_LAYOUT_I32, values, WN_TRUE_MASK, .range = {0, 1 << width}};
    wn_builder_filter(builder, wn_emit_filter_test(builder, &(wn_key_filter){kind, .range = {100, 200 + width}}, key));
    cr_assert_eq(wn_builder_schedule(builder, (wn_register_list){&builder->active, .count = 1}), WINNOW_OK);
    return loops_of(builder);
}

Test(jit, filters_decode_and_test_in_vector_registers) {
    static const struct {
        wn_isa isa;
        wn_key_filter_kind kind;
        const char *instructions[3];
    } cases[] = {
        {WN_ISA_AVX2, WN_FILTER_RANGE, {"vpshufb", "vpsrlvd", "vpmovmskb"}},
        {WN_ISA_AVX2, WN_FILTER_BITMAP, {"vpshufb", "vpminud", "vpsllvd"}},
        {WN_ISA_AVX2, WN_FILTER_BLOOM, {"vpshufb", "vpsllvd", "vpmulld"}},
#ifndef WN_EMULATE_AVX512
        {WN_ISA_AVX512, WN_FILTER_RANGE, {"vpermb", "%zmm", "kmov"}},
        {WN_ISA_AVX512, WN_FILTER_BITMAP, {"vpermb", "vpgatherdd", "kmov"}},
        {WN_ISA_AVX512, WN_FILTER_BLOOM, {"vpermb", "vpgatherdd", "vptestnmd"}},
#endif
    };
    test_bench bench = bench_open(1);
    for (size_t i = 0; i < WN_COUNT_OF(cases); i++) {
        winnow_error err;
        const char *llvm_ir;
        const char *assembly;
        cr_assert_eq(wn_jit_describe(bench.arena, cases[i].isa, filter_loops(&bench, cases[i].isa, cases[i].kind, 20),
                                     &llvm_ir, &assembly, &err),
                     WINNOW_OK);
        for (size_t n = 0; n < WN_COUNT_OF(cases[i].instructions); n++)
            cr_assert(strstr(assembly, cases[i].instructions[n]), "no %s in\n%s", cases[i].instructions[n], assembly);
        cr_assert_null(strstr(assembly, "call"));
    }
    bench_close(&bench);
}

Test(jit, code_is_shared_by_shape) {
    test_bench bench = bench_open(2);
    winnow_error err;
    wn_jit *jit;
    cr_assert_eq(wn_jit_create(wn_arena_memory(bench.arena), &jit, &err), WINNOW_OK);
    const wn_isa isa = wn_isa_best();
    const wn_loop_list first = filter_loops(&bench, isa, WN_FILTER_RANGE, 20);
    cr_assert_not(wn_jit_attach(jit, bench.arena, isa, first));
    wn_jit_compile(jit, first);
    cr_assert(wn_jit_attach(jit, bench.arena, isa, filter_loops(&bench, isa, WN_FILTER_RANGE, 9)),
              "constants and widths are not in the shape");
    cr_assert_not(wn_jit_attach(jit, bench.arena, isa, filter_loops(&bench, isa, WN_FILTER_BLOOM, 20)));
    wn_arena_reset(bench.arena);
    wn_jit_destroy(jit);
    bench_close(&bench);
}

/* The thread takes the whole queue each time, so what was in it is done when a later loop is. */
static bool was_queued(wn_jit *jit, const test_bench *bench, wn_loop_list loops, uint16_t other_shape) {
    const wn_loop_list other = filter_loops(bench, wn_isa_best(), WN_FILTER_RANGE, 20);
    other.items[0]->shape.kernels[0].can_fail = other_shape;
    wn_jit_attach(jit, bench->arena, wn_isa_best(), other);
    wn_jit_compile(jit, other);
    return *loops.items[0]->code != NULL;
}

Test(jit, a_loop_is_compiled_when_it_recurs_or_would_repay_it) {
    test_bench bench = bench_open(4);
    winnow_error err;
    wn_jit *jit;
    cr_assert_eq(wn_jit_create(wn_arena_memory(bench.arena), &jit, &err), WINNOW_OK);
    const wn_loop_list recurring = filter_loops(&bench, wn_isa_best(), WN_FILTER_BITMAP, 20);
    const wn_loop_list long_running = filter_loops(&bench, wn_isa_best(), WN_FILTER_BLOOM, 20);
    wn_jit_attach(jit, bench.arena, wn_isa_best(), recurring);
    wn_jit_attach(jit, bench.arena, wn_isa_best(), long_running);
    recurring.items[0]->sampled_rows = long_running.items[0]->sampled_rows = 1000000;

    const int64_t first_query = wn_clock_nanoseconds();
    wn_jit_forecast(jit, recurring, 10);
    wn_jit_charge(jit, recurring, 10);
    wn_jit_compile_recurring(jit, recurring, first_query);
    cr_assert_not(was_queued(jit, &bench, recurring, 1));
    wn_jit_compile_recurring(jit, recurring, wn_clock_nanoseconds());
    cr_assert(was_queued(jit, &bench, recurring, 2));
    wn_jit_forecast(jit, long_running, 1000);
    cr_assert(was_queued(jit, &bench, long_running, 3));
    wn_arena_reset(bench.arena);
    wn_jit_destroy(jit);
    bench_close(&bench);
}

/* Nothing is run, so this also covers instruction sets that the processor lacks. A kernel that needed a library
 * function would fail to link, and would quietly stay vectorized. */
Test(jit, every_kernel_compiles_and_links) {
    test_bench bench = bench_open(3);
    winnow_error err;
    wn_jit *jit;
    cr_assert_eq(wn_jit_create(wn_arena_memory(bench.arena), &jit, &err), WINNOW_OK);
    for (wn_isa isa = 0; isa < WN_ISA_COUNT; isa++) {
        wn_builder *builder = open_builder(&bench, isa, &err);
        wn_register results[WN_FUSED_KERNEL_COUNT];
        const wn_register state = wn_fixed_state_register(builder, (wn_kernel_state){0});
        const wn_register wide = wn_new_register(builder, WN_LAYOUT_I64);
        for (int kernel = 0; kernel < WN_FUSED_KERNEL_COUNT; kernel++) {
            const wn_kernel_inputs inputs = {wide, wide, wide, state, builder->active, .failure.message = "failed"};
            results[kernel] = wn_emit_kernel(builder, (wn_kernel)kernel, WN_LAYOUT_I64, inputs);
        }
        cr_assert_eq(wn_builder_schedule(builder, (wn_register_list){results, .count = WN_COUNT_OF(results)}),
                     WINNOW_OK);
        wn_jit_attach(jit, bench.arena, isa, loops_of(builder));
        wn_jit_compile(jit, loops_of(builder));
        cr_assert(wn_jit_attach(jit, bench.arena, isa, loops_of(builder)), "%s", wn_isa_name(isa));
    }
    wn_arena_reset(bench.arena);
    wn_jit_destroy(jit);
    bench_close(&bench);
}

Test(jit, a_full_cache_starts_anew_and_gives_its_memory_back) {
    enum { LIMIT = 80 << 20, SHAPES = 3000 };
    test_bench bench = bench_open(1);
    wn_memory *memory = wn_arena_memory(bench.arena);
    wn_memory_set_limit(memory, LIMIT);
    winnow_error err;
    wn_jit *jit;
    cr_assert_eq(wn_jit_create(memory, &jit, &err), WINNOW_OK);
    const wn_isa isa = wn_isa_best();
    const size_t before = wn_memory_available(memory);
    wn_loop_list loops = filter_loops(&bench, isa, WN_FILTER_RANGE, 20);
    wn_jit_attach(jit, bench.arena, isa, loops);
    wn_jit_compile(jit, loops);
    wn_arena_reset(bench.arena);
    cr_assert_lt(wn_memory_available(memory), before - (1 << 20), "the compiler is not counted");
    for (uint32_t shape = 0; shape < SHAPES; shape++) {
        loops = filter_loops(&bench, isa, WN_FILTER_RANGE, 20);
        loops.items[0]->shape.kernels[0].can_fail = (uint16_t)(shape + 1);
        wn_jit_attach(jit, bench.arena, isa, loops);
        wn_arena_reset(bench.arena);
        cr_assert_geq(wn_memory_available(memory), before - LIMIT / 8);
    }
    loops = filter_loops(&bench, isa, WN_FILTER_RANGE, 20);
    cr_assert_not(wn_jit_attach(jit, bench.arena, isa, loops), "the first generation was kept");
    wn_arena_reset(bench.arena);
    wn_jit_destroy(jit);
    cr_assert_eq(wn_memory_available(memory), before);
    bench_close(&bench);
}
