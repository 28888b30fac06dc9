/* The median over a moving frame, in logarithmic time a row. All values are ranked once. Each worker keeps the set of
 * ranks in its frame, adds and removes those by which the next frame differs, and counts its way to the middle. */
#include "engine/window/call.h"

/* A bitmap, and a Fenwick tree of how many bits each of its words has set. */
typedef struct {
    uint64_t *words;
    uint32_t *sums;      /* From index 1. */
    uint32_t word_count; /* A power of two, so that the last sum is the size of the set. */
} rank_set;

typedef struct {
    rank_set set;
    wn_window_frame frame; /* What the set holds. */
    wn_arena *passing, *lasting;
} tracker;

typedef struct {
    const wn_window_job *job;
    uint32_t *positions; /* By rank. */
    uint32_t *ranks;     /* By position. */
    tracker *workers;
} medians;

static void toggle_rank(const rank_set *set, uint32_t rank) {
    set->words[rank / 64] ^= UINT64_C(1) << (rank % 64);
    const uint32_t change = wn_bit_get(set->words, rank) ? 1 : UINT32_MAX;
    for (uint32_t node = rank / 64 + 1; node <= set->word_count; node += node & -node) set->sums[node] += change;
}

/* The member that has `skipped` smaller ones. */
static uint32_t select_rank(const rank_set *set, uint32_t skipped) {
    uint32_t word = 0;
    for (uint32_t step = set->word_count / 2; step; step /= 2) {
        const uint32_t count = set->sums[word + step];
        const uint32_t passes = -(uint32_t)(count <= skipped);
        word += step & passes;
        skipped -= count & passes;
    }
    uint64_t bits = set->words[word];
    for (; skipped; skipped--) bits &= bits - 1;
    return word * 64 + (uint32_t)__builtin_ctzll(bits);
}

static void toggle_between(const medians *work, const rank_set *set, uint32_t a, uint32_t b) {
    const wn_window_job *job = work->job;
    for (uint32_t position = WN_MIN(a, b); position < WN_MAX(a, b); position++) {
        if (wn_vector_is_null(job->arguments[0].vector, position)) continue;
        if (wn_window_operand_is_true(&job->filter, position)) toggle_rank(set, work->ranks[position]);
    }
}

static void move_frame(const medians *work, const rank_set *set, const wn_window_frame *from,
                       const wn_window_frame *to) {
    for (uint32_t i = 0; i < wn_framer_piece_count(&work->job->framer); i++) {
        const wn_slice old = from->pieces[i];
        const wn_slice next = to->pieces[i];
        const bool overlap = next.first < old.end && old.first < next.end;
        toggle_between(work, set, old.first, overlap ? next.first : old.end);
        toggle_between(work, set, overlap ? old.end : next.first, next.end);
    }
}

/* The function itself decides what lies between two middle values. */
static winnow_status find_median(const medians *work, const tracker *own, wn_datum *result, winnow_error *err) {
    const wn_window_job *job = work->job;
    const uint32_t count = own->set.sums[own->set.word_count];
    const bool keeps_text = job->result->layout == WN_LAYOUT_TEXT;
    const wn_aggregate_call call = {job->call->aggregate, &job->arguments[0].type, 1, job->type, own->passing, err};
    wn_arena_reset(own->passing);
    void *state;
    WN_TRY_ALLOC(state, wn_arena_alloc(own->passing, 1, call.function->state_bytes), err);
    for (uint32_t middle = (count - 1) / 2; count && middle <= count / 2; middle++) {
        const wn_datum value = wn_window_operand_get(job->arguments, work->positions[select_rank(&own->set, middle)]);
        WN_TRY(wn_aggregate_add_row(&call, state, &value));
    }
    WN_TRY(call.function->finish(&call, state, result));
    return keeps_text && count ? wn_text_copy(own->lasting, result->value.text, &result->value.text, err) : WINNOW_OK;
}

static winnow_status median_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    const medians *work = context;
    const wn_window_job *job = work->job;
    const wn_window_order *order = job->order;
    tracker own = work->workers[worker];
    wn_framer framer = job->framer;
    for (wn_window_place at = wn_window_slice_start(order, index); at.position < at.end;
         wn_window_advance(order, &at)) {
        const wn_window_frame previous = own.frame;
        wn_framer_find(&framer, at, &own.frame);
        move_frame(work, &own.set, &previous, &own.frame);
        wn_datum median;
        WN_TRY(find_median(work, &own, &median, err));
        wn_window_store(job, at.position, median);
    }
    work->workers[worker] = own;
    return WINNOW_OK;
}

static winnow_status invert_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)err;
    const medians *work = context;
    const wn_slice slice = wn_slice_at(work->job->order->row_count, index);
    for (uint32_t rank = slice.first; rank < slice.end; rank++) work->ranks[work->positions[rank]] = rank;
    return WINNOW_OK;
}

static winnow_status create_tracker(const wn_window_job *job, tracker *own, winnow_error *err) {
    own->set.word_count = UINT32_C(1) << (32 - __builtin_clzg(job->order->row_count / 64, 32));
    WN_NEW(own->set.words, own->set.word_count, job->scratch, err);
    WN_NEW(own->set.sums, own->set.word_count + 1, job->scratch, err);
    WN_TRY(wn_arena_create_child(job->scratch, &own->passing, err));
    return wn_arena_create_child(job->arena, &own->lasting, err);
}

bool wn_window_is_moving_median(const wn_window_job *job) {
    return job->call->aggregate->is_median && job->arguments[0].vector &&
           !wn_window_covers_partition(job->call, job->order->group_count == job->order->partition_count);
}

winnow_status wn_window_moving_median(wn_window_job *job, winnow_error *err) {
    uint32_t row_count = job->order->row_count;
    medians work = {job};
    const wn_sort_column column = {.values = job->arguments[0].vector};
    const wn_sort_request request = {&column, 1, row_count, row_count, false};
    WN_TRY(wn_sort(job->scratch, job->workers, &request, &work.positions, &row_count, err));
    WN_NEW_RAW(work.ranks, row_count, job->scratch, err);
    WN_TRY(wn_parallel_for(job->workers, wn_slice_count(row_count), invert_slice, &work, err));
    WN_NEW(work.workers, job->workers.count, job->scratch, err);
    for (uint32_t i = 0; i < job->workers.count; i++) WN_TRY(create_tracker(job, &work.workers[i], err));
    WN_TRY(wn_window_result_create(job, wn_window_shape_of_type(job->type), true, err));
    return wn_parallel_for(job->workers, wn_slice_count(row_count), median_slice, &work, err);
}
