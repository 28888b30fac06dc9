/* Keys repeat, so a row first looks for an earlier one with its key, and searches the bounds only without one. */
#include "engine/statements/router.h"

#include "core/evaluate.h"
#include "core/order.h"
#include "core/row_set.h"
#include "storage/layout.h"
#include "storage/partitions.h"

#include <pthread.h>

enum { MOST_REMEMBERED_KEYS = 1 << 13 };

struct wn_router {
    const wn_table_definition *table;
    const wn_expr *const *keys;
    wn_column_list columns;
    wn_evaluation evaluation;
    const wn_partition_map *map;
    wn_layout layouts[WN_MAX_PARTITION_KEYS];
    uint32_t first_new_id;
    pthread_mutex_t lock; /* Guards the set. */
    wn_row_set new_values;
};

winnow_status wn_router_create(const wn_run *run, wn_arena *arena, const wn_table *table, wn_router **router,
                               winnow_error *err) {
    const wn_table_layout *layout = &table->definition.layout;
    wn_router *self;
    WN_NEW(self, 1, arena, err);
    *self = (wn_router){&table->definition, .evaluation = wn_run_evaluation(run, NULL),
                        .first_new_id = wn_partitions_next_id(layout), .lock = PTHREAD_MUTEX_INITIALIZER,
                        .new_values = {NULL, self->layouts, 1}};
    WN_TRY(wn_arena_create_child(arena, &self->new_values.arena, err));
    WN_TRY(wn_bind_routing(arena, wn_transaction_catalog(run->transaction), table, &self->keys, err));
    for (uint32_t i = 0; i < table->definition.column_count; i++) WN_PUSH(self->columns, arena, err, i);
    for (uint32_t i = 0; i < layout->partition_key_count; i++)
        self->layouts[i] = wn_type_layout(layout->partition_keys[i].type);
    *router = self;
    return wn_partition_map_create(arena, layout, &self->map, err);
}

static winnow_status evaluate_keys(const wn_router *router, wn_arena *scratch, const wn_relation *rows, wn_vector *keys,
                                   winnow_error *err) {
    wn_evaluation evaluation = router->evaluation;
    wn_relation input = *rows;
    evaluation.arena = scratch;
    WN_NEW_RAW(input.vectors, rows->vector_count, scratch, err);
    for (uint32_t i = 0; i < rows->vector_count; i++) {
        input.vectors[i] = rows->vectors[i];
        input.vectors[i].range = wn_type_range(router->table->columns[i].type);
    }
    for (uint32_t i = 0; i < router->table->layout.partition_key_count; i++) {
        const wn_expr *key = router->keys[i];
        if (key->kind == WN_EXPR_COLUMN) keys[i] = rows->vectors[key->as.column];
        else WN_TRY(wn_evaluate(&evaluation, key, router->columns, &input, &keys[i], err));
    }
    return WINNOW_OK;
}

static winnow_status fail_homeless(const wn_router *router, wn_arena *scratch, const wn_partition_bound *key,
                                   winnow_error *err) {
    const wn_table_layout *layout = &router->table->layout;
    const char *names;
    const char *values;
    WN_TRY(wn_partition_keys_spell(scratch, layout, &names, err));
    WN_TRY(wn_partition_bounds_spell(scratch, layout, key, layout->partition_key_count, &values, err));
    return wn_fail(err, "23514", WN_NO_POSITION, "no partition of relation \"%s\" found for row: %s=%s",
                   router->table->name, names, values);
}

static winnow_status find_partition(wn_router *router, wn_arena *scratch, const wn_vector *keys, uint32_t row,
                                    uint32_t *id, winnow_error *err) {
    const wn_table_layout *layout = &router->table->layout;
    wn_partition_bound key[WN_MAX_PARTITION_KEYS];
    uint32_t count = 0;
    do key[count] = (wn_partition_bound){wn_vector_get(&keys[count], row)};
    while (++count < layout->partition_key_count);
    const uint32_t index = wn_partition_map_find(router->map, key);
    if (index != WN_NO_PARTITION) {
        *id = layout->partitions[index].id;
        return WINNOW_OK;
    }
    if (layout->partition_method != WN_PARTITION_BY_VALUE) return fail_homeless(router, scratch, key, err);
    uint32_t number = 0;
    pthread_mutex_lock(&router->lock);
    const winnow_status status = wn_row_set_add(&router->new_values, &key->datum, &number, err);
    pthread_mutex_unlock(&router->lock);
    WN_TRY(status);
    *id = router->first_new_id + number;
    return wn_partitions_check_count(router->table, layout->partition_count + number + 1, err);
}

static inline uint64_t hash_key(const wn_router *router, const wn_vector *keys, uint32_t count, uint32_t row) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++) {
        const wn_datum key = wn_vector_get(&keys[i], row);
        hash = hash * 31 + (key.is_null ? 0 : wn_value_hash(router->layouts[i], key.value));
    }
    return hash;
}

static inline bool have_same_key(const wn_router *router, const wn_vector *keys, uint32_t count, uint32_t row,
                                 uint32_t other) {
    for (uint32_t i = 0; i < count; i++) {
        const wn_datum a = wn_vector_get(&keys[i], row);
        const wn_datum b = wn_vector_get(&keys[i], other);
        if (!wn_datums_equal(router->layouts[i], a, b)) return false;
    }
    return true;
}

winnow_status wn_router_route(wn_router *router, wn_arena *scratch, const wn_relation *rows, uint32_t *ids,
                              winnow_error *err) {
    const uint32_t key_count = router->table->layout.partition_key_count;
    const uint32_t slot_count = rows->row_count > WN_BATCH_ROWS ? MOST_REMEMBERED_KEYS : 64;
    wn_vector *keys;
    uint32_t *slots; /* One more than the number of a row. */
    WN_NEW(keys, key_count, scratch, err);
    WN_NEW(slots, slot_count, scratch, err);
    WN_TRY(evaluate_keys(router, scratch, rows, keys, err));
    for (uint32_t row = 0; row < rows->row_count; row++) {
        uint32_t *slot = &slots[hash_key(router, keys, key_count, row) & (slot_count - 1)];
        if (*slot && have_same_key(router, keys, key_count, row, *slot - 1)) {
            ids[row] = ids[*slot - 1];
            continue;
        }
        WN_TRY(find_partition(router, scratch, keys, row, &ids[row], err));
        *slot = row + 1;
    }
    return WINNOW_OK;
}

winnow_status wn_router_finish(const wn_router *router, wn_appender *appender, winnow_error *err) {
    const wn_row_set *values = &router->new_values;
    wn_partition *partitions;
    wn_partition_bound *bounds;
    WN_NEW(partitions, values->rows.count, values->arena, err);
    WN_NEW(bounds, values->rows.count, values->arena, err);
    for (uint32_t i = 0; i < values->rows.count; i++) {
        bounds[i].datum = *values->rows.items[i];
        partitions[i] = (wn_partition){NULL, router->first_new_id + i, 1, &bounds[i]};
    }
    return wn_appender_add_partitions(appender, partitions, values->rows.count, err);
}
