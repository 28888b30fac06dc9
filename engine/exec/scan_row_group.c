/* Takes a row group through a scan's filters: synopses first, then one filter at a time over all the rows that are
 * left. Those are a mask while they are many, and a list of positions once they are few; the pipeline gets them in
 * full batches, so that its cache misses overlap. */
#include "engine/exec/scan_filters.h"

#include "core/clock.h"
#include "engine/exec/join_keys.h"
#include "engine/exec/reducer.h"
#include "engine/exec/scan_index.h"
#include "engine/exec/scan_visits.h"

#include <math.h>

enum {
    MOST_BATCHES = WN_MAX_ROW_GROUP_ROWS / WN_BATCH_ROWS,
    BATCH_MASKS = WN_BATCH_ROWS / WN_LANES,
    /* Rows are never listed while more than one in this many is left. */
    FEWEST_ROWS_PER_POSITION = 3,
    /* Every so many row groups, each filter is timed alone on a few batches. */
    TRIAL_PERIOD = 32,
    TRIAL_BATCHES = 3,
    ROWS_BEFORE_DROPPING = 1 << 16,
};

/* What listing a row and reading a value by its position add to a test, and the cost of a test not yet timed. */
static const double position_nanoseconds = 1.3;
static const double untimed_nanoseconds = 0.25;

typedef uint32_t batch_set; /* Bit n is the row group's batch n. */
static_assert(MOST_BATCHES <= 32, "a batch_set has a bit for each batch");

typedef struct {
    const wn_scan_filter *filter;
    wn_machine *machine;
    batch_set surely_true;
    double nanoseconds_per_row, pass_rate; /* From trials. */
    wn_filter_profile counts;
} running_filter;

typedef struct wn_scan_worker {
    const wn_table_scan *scan;
    wn_machine *machine; /* The pipeline's. */
    running_filter *filters, **order;
    uint32_t filter_count; /* Of those in `order`, which lacks the late ones that have not arrived. */
    uint32_t row_groups_tested;
    wn_synopsis *synopses;              /* By column. */
    const wn_synopsis **batch_synopses; /* By column: the one above, if it is of the batch at hand. */
    uint64_t batches_read, rows_read, rows_out;
    wn_filter_profile answered, past_goals;

    wn_scan_visit *visit;
    uint32_t row_count, rows_left;
    batch_set live;
    bool is_listed;
    uint16_t *mask, spread[BATCH_MASKS];
    uint32_t *positions;
} scan_worker;

#define EACH_BATCH(batch, set)                                                                           \
    for (uint32_t rest_ = (set), (batch) = 0; rest_ && ((batch) = (uint32_t)__builtin_ctz(rest_), true); \
         rest_ &= rest_ - 1)

static winnow_status create_worker(const wn_table_scan *scan, wn_machine *machine, scan_worker **created,
                                   winnow_error *err) {
    wn_arena *arena = machine->arena;
    const size_t most_rows = scan->table->row_group_count == 1 ? scan->table->row_group_rows[0] : WN_MAX_ROW_GROUP_ROWS;
    scan_worker *worker;
    WN_NEW(worker, 1, arena, err);
    *worker = (scan_worker){scan, machine};
    WN_NEW(worker->filters, scan->filters->list.count, arena, err);
    WN_NEW(worker->order, scan->filters->list.count, arena, err);
    WN_NEW(worker->synopses, scan->table->definition.column_count, arena, err);
    WN_NEW(worker->batch_synopses, scan->table->definition.column_count, arena, err);
    WN_NEW_RAW(worker->mask, wn_padded_rows(most_rows) / WN_LANES, arena, err);
    WN_NEW_RAW(worker->positions, wn_padded_rows(most_rows / FEWEST_ROWS_PER_POSITION) + 64, arena, err);
    *created = worker;
    return WINNOW_OK;
}

/* Adds the filters that the worker lacks, unless they are still late. Pinned ones stay last. */
static winnow_status take_up_filters(scan_worker *worker, wn_table_scan *scan, winnow_error *err) {
    const wn_machine *machine = worker->machine;
    for (uint32_t i = 0; worker->filter_count < scan->filters->list.count && i < scan->filters->list.count; i++) {
        running_filter *running = &worker->filters[i];
        wn_scan_filter *filter = &scan->filters->list.items[i];
        if (running->filter) continue;
        bool has_arrived = !filter->published || !filter->published->late;
        if (!has_arrived) WN_TRY(wn_late_filter_poll(scan, filter, machine->worker, &has_arrived, err));
        if (!has_arrived) continue;
        running->filter = filter;
        uint32_t place = worker->filter_count++;
        for (; !filter->is_pinned && place > 0 && worker->order[place - 1]->filter->is_pinned; place--)
            worker->order[place] = worker->order[place - 1];
        worker->order[place] = running;
        worker->row_groups_tested = 0; /* So that it is timed and put in its place. */
    }
    return WINNOW_OK;
}

static uint32_t batch_rows(const scan_worker *worker, uint32_t batch) {
    return wn_batch_size(worker->row_count, batch);
}

static wn_batch masked_batch(const scan_worker *worker, uint32_t batch) {
    return (wn_batch){batch_rows(worker, batch), batch * WN_BATCH_ROWS,
                      .mask = worker->mask + (size_t)batch * BATCH_MASKS};
}

static wn_prune_extent extent_of(const scan_worker *worker) {
    return wn_row_group_extent(worker->scan->table, worker->visit->row_group);
}

static void skip_row_group(scan_worker *worker, wn_filter_profile *counts) {
    wn_count_skipped_row_group(counts, worker->row_count);
    worker->live = 0;
}

static void skip_batch(scan_worker *worker, uint32_t batch, wn_filter_profile *counts) {
    counts->batches_skipped++;
    counts->rows_skipped += batch_rows(worker, batch);
    worker->live &= ~(1U << batch);
}

/* The row group is here because its bounds let it through, so this adds only late filters, and costly probes. */
static void prune_block(scan_worker *worker, running_filter *running) {
    const wn_scan_filter *filter = running->filter;
    running->surely_true =
        worker->visit->settled & wn_scan_filter_bit(worker->scan->filters, filter) ? worker->live : 0;
    const bool is_late = filter->published && filter->published->late;
    if (!filter->pruner || running->surely_true || !(is_late || filter->asks_blocks)) return;
    wn_prune_extent extent = extent_of(worker);
    extent.asks_blocks = true;
    const wn_outcomes outcomes = wn_prune(filter->pruner, &extent);
    if (outcomes == WN_MAY_BE_TRUE) running->surely_true = worker->live;
    if (outcomes & WN_MAY_BE_TRUE) return;
    running->counts.blocks_probed_out += !is_late;
    skip_row_group(worker, &running->counts);
}

/* Columns that are not clustered keep the block's synopsis. */
static winnow_status load_batch_synopsis(scan_worker *worker, uint32_t column, uint32_t batch, wn_prune_extent *extent,
                                         winnow_error *err) {
    const wn_table_column *data;
    WN_TRY(wn_scan_column_data(worker->scan, column, &data, err));
    worker->batch_synopses[column] = NULL;
    if (!data->blocks[worker->visit->row_group].is_clustered) return WINNOW_OK;
    wn_block_reader *reader;
    WN_TRY(wn_scan_reader(worker->scan, column, worker->machine, &reader, err));
    worker->synopses[column] = wn_block_reader_synopsis(reader, batch);
    worker->batch_synopses[column] = &worker->synopses[column];
    extent->batch = worker->batch_synopses;
    return WINNOW_OK;
}

/* The extent is the whole row group's when none of the columns is clustered. */
static winnow_status batch_extent(scan_worker *worker, wn_column_list columns, uint32_t batch, wn_prune_extent *extent,
                                  winnow_error *err) {
    *extent = extent_of(worker);
    WN_EACH(column, columns) WN_TRY(load_batch_synopsis(worker, *column, batch, extent, err));
    return WINNOW_OK;
}

static winnow_status prune_batches(scan_worker *worker, running_filter *running, winnow_error *err) {
    if (!running->filter->pruner) return WINNOW_OK;
    EACH_BATCH(batch, worker->live & ~running->surely_true) {
        wn_prune_extent extent;
        WN_TRY(batch_extent(worker, running->filter->columns, batch, &extent, err));
        if (!extent.batch) break;
        const wn_outcomes outcomes = wn_prune(running->filter->pruner, &extent);
        if (outcomes == WN_MAY_BE_TRUE) running->surely_true |= 1U << batch;
        if (!(outcomes & WN_MAY_BE_TRUE)) skip_batch(worker, batch, &running->counts);
    }
    return WINNOW_OK;
}

static winnow_status skip_past_goals(scan_worker *worker, batch_set batches, winnow_error *err) {
    if (worker->scan->goals.count == 0) return WINNOW_OK;
    EACH_BATCH(batch, batches) {
        bool matters = false;
        WN_EACH(goal, worker->scan->goals) {
            wn_prune_extent extent;
            WN_TRY(batch_extent(worker, (*goal)->columns, batch, &extent, err));
            matters |= wn_scan_goal_ranks(*goal, &extent).best <= wn_scan_goal_bound(*goal);
        }
        if (!matters) skip_batch(worker, batch, &worker->past_goals);
    }
    return WINNOW_OK;
}

static uint32_t count_masked(const scan_worker *worker, uint32_t batch) {
    const wn_batch rows = masked_batch(worker, batch);
    return worker->machine->rows->count(rows.mask, rows.count);
}

/* The masked rows of these batches pass every filter, so their synopses may bound the goals before they are read. */
static winnow_status count_on_batches(scan_worker *worker, batch_set batches, winnow_error *err) {
    WN_EACH(goal, worker->scan->goals) {
        wn_ranked_rows rows[MOST_BATCHES];
        uint32_t count = 0;
        EACH_BATCH(batch, (*goal)->wanted_rows ? batches : 0) {
            wn_prune_extent extent;
            WN_TRY(batch_extent(worker, (*goal)->columns, batch, &extent, err));
            rows[count++] = (wn_ranked_rows){wn_scan_goal_ranks(*goal, &extent).worst, count_masked(worker, batch)};
        }
        wn_scan_goal_count_on(*goal, rows, count);
    }
    return WINNOW_OK;
}

/* Every filter is true of these batches. */
static winnow_status summarize_batches(scan_worker *worker, batch_set batches, winnow_error *err) {
    const wn_scan_summary *summary = worker->scan->summary;
    EACH_BATCH(batch, summary ? batches : 0) {
        wn_prune_extent extent = {worker->visit->row_group, 1, .batch = worker->batch_synopses};
        WN_EACH(item, summary->items) {
            if (item->data) WN_TRY(load_batch_synopsis(worker, item->column, batch, &extent, err));
        }
        const uint32_t count = count_masked(worker, batch);
        if (wn_scan_summary_add(summary, worker->machine->worker, &extent, count, count < batch_rows(worker, batch)))
            skip_batch(worker, batch, &worker->answered);
    }
    return WINNOW_OK;
}

static winnow_status run_filter(const scan_worker *worker, running_filter *running, wn_batch batch,
                                const uint16_t **passed, winnow_error *err) {
    const wn_machine *host = worker->machine;
    if (!running->machine)
        WN_TRY(wn_machine_create(host->arena, running->filter->program, host->worker, &running->machine, err));
    running->machine->morsel = host->morsel;
    WN_TRY(wn_machine_run(running->machine, batch, err));
    worker->machine->ran_compiled |= running->machine->ran_compiled;
    running->machine->ran_compiled = false;
    *passed = running->machine->frame->registers[running->filter->passed];
    return WINNOW_OK;
}

/* A filter of one column tests each run of a batch once, where the block has runs. One that can fail must see only
 * the rows that are left. */
static winnow_status test_batch(scan_worker *worker, running_filter *running, wn_batch rows, const uint16_t **passed,
                                winnow_error *err) {
    const wn_scan_filter *filter = running->filter;
    if (filter->is_pinned || filter->columns.count != 1 || filter->reads_other_column)
        return run_filter(worker, running, rows, passed, err);
    wn_block_reader *reader;
    wn_block_runs runs;
    WN_TRY(wn_scan_reader(worker->scan, filter->columns.items[0], worker->machine, &reader, err));
    if (!wn_block_reader_runs(reader, &runs)) return run_filter(worker, running, rows, passed, err);

    const uint32_t first_run = runs.counts[rows.first / 64];
    const uint32_t last_word = (rows.first + rows.count - 1) / 64;
    const uint64_t last_ends = runs.ends[last_word] & ((UINT64_C(1) << (rows.count - 1) % 64) - 1);
    const uint32_t first = first_run / WN_LANES * WN_LANES;
    const uint32_t count = runs.counts[last_word] + (uint32_t)__builtin_popcountll(last_ends) + 1 - first;
    if (count > rows.count) return run_filter(worker, running, rows, passed, err);
    const uint16_t *passed_runs;
    WN_TRY(run_filter(worker, running, (wn_batch){count, first, .runs = runs.values}, &passed_runs, err));
    const wn_row_kernels *kernels = worker->machine->rows;
    if (kernels->count(passed_runs, count) == 0) memset(worker->spread, 0, sizeof worker->spread);
    else
        kernels->spread_runs(worker->spread, rows.mask, rows.count, passed_runs, first_run - first,
                             runs.ends + rows.first / 64);
    *passed = worker->spread;
    return WINNOW_OK;
}

/* The quickest batch shows the cost best: the others met page faults or interrupts. */
static winnow_status run_trial(scan_worker *worker, running_filter *running, winnow_error *err) {
    uint32_t tried = 0;
    uint32_t tested = 0;
    uint32_t passing = 0;
    double cost = 0;
    EACH_BATCH(batch, worker->live & ~running->surely_true) {
        if (tried++ == TRIAL_BATCHES) break;
        const wn_batch rows = masked_batch(worker, batch);
        const uint16_t *passed;
        const int64_t start = wn_clock_nanoseconds();
        WN_TRY(test_batch(worker, running, rows, &passed, err));
        const double measured = (double)(wn_clock_nanoseconds() - start) / rows.count;
        cost = tested ? WN_MIN(cost, measured) : measured;
        tested += rows.count;
        passing += worker->machine->rows->count(passed, rows.count);
    }
    if (tested == 0) return WINNOW_OK;
    const double weight = running->nanoseconds_per_row > 0 ? 0.5 : 1;
    running->nanoseconds_per_row += weight * (cost - running->nanoseconds_per_row);
    running->pass_rate += weight * ((double)passing / tested - running->pass_rate);
    return WINNOW_OK;
}

/* The cost of halving the rows. Later filters get cheaper only once few rows are left, so a strong filter is worth more
 * than its share of removed rows suggests. */
static double rank_of(const running_filter *running) {
    return running->nanoseconds_per_row / -log2(0.001 + running->pass_rate * 0.998);
}

static winnow_status reorder_filters(scan_worker *worker, winnow_error *err) {
    uint32_t movable = 0;
    while (movable < worker->filter_count && !worker->order[movable]->filter->is_pinned) movable++;
    if (movable < 2) return WINNOW_OK;
    /* A runtime filter starts behind the predicates, which may cost far more. */
    const uint64_t fewest_rows =
        worker->order[movable - 1]->filter->published ? WN_MAX_ROW_GROUP_ROWS / 2 : 4 * WN_MAX_ROW_GROUP_ROWS;
    if (worker->scan->pipeline->source_rows < fewest_rows) return WINNOW_OK;
    for (uint32_t i = 0; i < movable; i++) {
        running_filter *running = worker->order[i];
        if (!running->counts.dropped) WN_TRY(run_trial(worker, running, err));
        uint32_t place = i;
        for (; place > 0 && rank_of(worker->order[place - 1]) > rank_of(running); place--)
            worker->order[place] = worker->order[place - 1];
        worker->order[place] = running;
    }
    return WINNOW_OK;
}

static void list_if_few(scan_worker *worker, uint32_t rows_per_position) {
    uint32_t live_rows = 0;
    EACH_BATCH(batch, worker->live) live_rows += batch_rows(worker, batch);
    if (worker->is_listed || worker->rows_left * rows_per_position > live_rows) return;
    uint32_t listed = 0;
    EACH_BATCH(batch, worker->live) {
        const wn_batch rows = masked_batch(worker, batch);
        listed += worker->machine->rows->list(worker->positions + listed, rows.mask, rows.count, rows.first);
    }
    wn_rows_pad(worker->positions, listed);
    worker->is_listed = true;
}

static winnow_status filter_mask(scan_worker *worker, running_filter *running, winnow_error *err) {
    const wn_row_kernels *kernels = worker->machine->rows;
    worker->rows_left = 0;
    EACH_BATCH(batch, worker->live) {
        const wn_batch rows = masked_batch(worker, batch);
        const uint16_t *passed = rows.mask;
        if (!(running->surely_true >> batch & 1)) {
            WN_TRY(test_batch(worker, running, rows, &passed, err));
            memcpy(worker->mask + (size_t)batch * BATCH_MASKS, passed, wn_mask_bytes(rows.count));
        }
        const uint32_t left = kernels->count(passed, rows.count);
        if (left == 0) worker->live &= ~(1U << batch);
        worker->rows_left += left;
    }
    return WINNOW_OK;
}

static wn_batch listed_batch(const scan_worker *worker, uint32_t first) {
    return (wn_batch){WN_MIN(worker->rows_left - first, WN_BATCH_ROWS), .positions = worker->positions + first};
}

static winnow_status filter_list(scan_worker *worker, running_filter *running, winnow_error *err) {
    uint32_t kept = 0;
    for (uint32_t first = 0; first < worker->rows_left; first += WN_BATCH_ROWS) {
        const wn_batch rows = listed_batch(worker, first);
        const uint16_t *passed;
        WN_TRY(run_filter(worker, running, rows, &passed, err));
        kept += worker->machine->rows->keep(worker->positions + kept, rows.positions, passed, rows.count);
    }
    wn_rows_pad(worker->positions, kept);
    worker->rows_left = kept;
    return WINNOW_OK;
}

static winnow_status apply_filter(scan_worker *worker, running_filter *running, winnow_error *err) {
    wn_filter_profile *counts = &running->counts;
    if (counts->dropped || !(worker->live & ~running->surely_true)) return WINNOW_OK;
    const double cost = running->nanoseconds_per_row > 0 ? running->nanoseconds_per_row : untimed_nanoseconds;
    list_if_few(worker, WN_MAX((uint32_t)fmin(1.5 + position_nanoseconds / cost, 64), FEWEST_ROWS_PER_POSITION));
    const uint32_t tested = worker->rows_left;
    WN_TRY(worker->is_listed ? filter_list(worker, running, err) : filter_mask(worker, running, err));
    counts->rows_tested += tested;
    counts->rows_removed += tested - worker->rows_left;
    const bool may_drop = running->filter->is_optional &&
                          worker->scan->pipeline->executor->execution.settings->runtime_filters == WN_AUTO;
    counts->dropped = may_drop && counts->rows_tested >= ROWS_BEFORE_DROPPING &&
                      (double)(counts->rows_tested - counts->rows_removed) >
                          (double)counts->rows_tested * running->filter->published->plan->pass_rate_limit;
    return WINNOW_OK;
}

static void mask_deleted_rows(const scan_worker *worker) {
    const wn_table *table = worker->scan->table;
    const uint16_t *deleted = table->deleted ? (const uint16_t *)table->deleted[worker->visit->row_group] : NULL;
    for (uint32_t group = 0; deleted && group * WN_LANES < worker->row_count; group++)
        worker->mask[group] &= (uint16_t)~deleted[group];
}

/* Returns the batches that hold the indexed rows, which become the mask. */
static batch_set mask_indexed_rows(const scan_worker *worker) {
    const wn_scan_filters *filters = worker->scan->filters;
    const wn_row_ids rows = wn_scan_indexed_rows(filters, worker->visit->row_group);
    wn_filter_profile *counts = &worker->filters[filters->indexed_by - filters->list.items].counts;
    batch_set batches = 0;
    counts->rows_skipped += worker->row_count - WN_MIN(rows.count, worker->row_count);
    memset(worker->mask, 0, wn_mask_bytes(worker->row_count));
    WN_EACH(id, rows) {
        const uint32_t position = *id % WN_MAX_ROW_GROUP_ROWS;
        wn_mask_put(worker->mask, position, true);
        batches |= 1U << position / WN_BATCH_ROWS;
    }
    counts->batches_skipped += wn_batch_count(worker->row_count) - (uint32_t)__builtin_popcount(batches);
    return batches;
}

/* Leaves live the batches that have to be read, and sets their mask. */
static winnow_status select_batches(scan_worker *worker, winnow_error *err) {
    const wn_table_scan *scan = worker->scan;
    worker->row_count = scan->table->row_group_rows[worker->visit->row_group];
    worker->live = scan->filters->indexed_by ? mask_indexed_rows(worker)
                                             : (batch_set)((UINT64_C(1) << wn_batch_count(worker->row_count)) - 1);
    const wn_prune_extent extent = extent_of(worker);
    if (scan->visit_order && wn_scan_is_past_goals(scan, &extent)) {
        skip_row_group(worker, &worker->past_goals);
        /* With one goal, the row groups that are left promise even less. */
        if (scan->goals.count == 1) scan->pipeline->stopping = true;
    }
    for (uint32_t i = 0; worker->live && i < worker->filter_count; i++) prune_block(worker, worker->order[i]);
    batch_set whole = worker->filter_count == scan->filters->list.count ? worker->live : 0;
    for (uint32_t i = 0; worker->live && i < worker->filter_count; i++) {
        WN_TRY(prune_batches(worker, worker->order[i], err));
        whole &= worker->order[i]->surely_true;
    }
    if (!worker->live) return WINNOW_OK;

    if (!scan->filters->indexed_by) wn_mask_fill(worker->mask, worker->row_count);
    mask_deleted_rows(worker);
    WN_TRY(summarize_batches(worker, whole, err));
    WN_TRY(count_on_batches(worker, whole & worker->live, err));
    return skip_past_goals(worker, scan->visit_order ? worker->live : 0, err);
}

static winnow_status select_rows(scan_worker *worker, winnow_error *err) {
    const bool has_gaps = worker->scan->filters->indexed_by || worker->scan->table->deleted;
    worker->is_listed = false;
    worker->rows_left = 0;
    WN_TRY(select_batches(worker, err));
    worker->visit->stage = worker->live ? WN_VISIT_READ : WN_VISIT_SKIPPED;
    if (!worker->live) return WINNOW_OK;
    EACH_BATCH(batch, worker->live)
        worker->rows_left += has_gaps ? count_masked(worker, batch) : batch_rows(worker, batch);
    worker->batches_read += (uint32_t)__builtin_popcount(worker->live);
    worker->rows_read += worker->rows_left;
    if (worker->row_groups_tested++ % TRIAL_PERIOD == 0) WN_TRY(reorder_filters(worker, err));
    for (uint32_t i = 0; worker->rows_left && i < worker->filter_count; i++)
        WN_TRY(apply_filter(worker, worker->order[i], err));
    return WINNOW_OK;
}

static winnow_status pass_on(scan_worker *worker, wn_batch rows, uint32_t count, winnow_error *err) {
    worker->rows_out += count;
    return wn_machine_run(worker->machine, rows, err);
}

winnow_status wn_scan_run_row_group(wn_pipeline *pipeline, wn_machine *machine, winnow_error *err) {
    wn_table_scan *scan = pipeline->scan;
    scan_worker **mine = &scan->filters->workers[machine->worker];
    if (!*mine) WN_TRY(create_worker(scan, machine, mine, err));
    scan_worker *worker = *mine;
    if (scan->visit_order) machine->morsel = scan->visit_order[machine->morsel];
    worker->visit = &scan->visits.items[machine->morsel];
    WN_TRY(take_up_filters(worker, scan, err));
    WN_TRY(select_rows(worker, err));
    if (worker->rows_left == 0) return WINNOW_OK;
    list_if_few(worker, FEWEST_ROWS_PER_POSITION);
    for (uint32_t first = 0; worker->is_listed && first < worker->rows_left && !machine->stopping;
         first += WN_BATCH_ROWS) {
        const wn_batch rows = listed_batch(worker, first);
        WN_TRY(pass_on(worker, rows, rows.count, err));
    }
    const bool is_counted = pipeline->executor->execution.profile;
    EACH_BATCH(batch, worker->is_listed ? 0 : worker->live) {
        if (machine->stopping) break;
        WN_TRY(pass_on(worker, masked_batch(worker, batch), is_counted ? count_masked(worker, batch) : 0, err));
    }
    return WINNOW_OK;
}

void wn_scan_gather_counts(const wn_table_scan *scan, wn_scan_profile *profile) {
    for (uint32_t index = 0; index < scan->pipeline->executor->execution.workers.count; index++) {
        const scan_worker *worker = scan->filters->workers[index];
        if (!worker) continue;
        profile->batches.read += worker->batches_read;
        profile->rows.read += worker->rows_read;
        profile->rows_out += worker->rows_out;
        wn_filter_counts_add(&profile->answered, &worker->answered);
        wn_filter_counts_add(&profile->past_goals, &worker->past_goals);
        for (uint32_t i = 0; i < scan->filters->list.count; i++)
            wn_filter_counts_add(&scan->filters->list.items[i].counts, &worker->filters[i].counts);
    }
}
