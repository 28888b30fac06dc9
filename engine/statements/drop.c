/* Collects everything that must go, the named objects and then the views that depend on those, before dropping any.
 * Foreign keys that would lose their table or their unique index go first. */
#include "engine/statements/drop.h"

#include "engine/statements/partitions.h"
#include "planner/sql/statements/statements.h"
#include "planner/sql/suggest.h"
#include "storage/layout.h"

typedef WN_LIST(wn_object) object_list;

/* What goes without having been named. */
typedef struct {
    bool is_allowed;
    uint32_t count;
    const char *latest;
} cascade;

/* A NULL name means that there was no memory for it. */
static winnow_status cascade_to(cascade *dependents, const wn_object *cause, const char *name, winnow_error *err) {
    WN_TRY_ALLOC(dependents->latest, name, err);
    dependents->count++;
    if (dependents->is_allowed) return WINNOW_OK;
    return wn_fail(err, "2BP01", WN_NO_POSITION,
                   "cannot drop %s %s because other objects depend on it: %s; DROP ... CASCADE drops them too",
                   wn_object_noun(cause->kind), cause->name, name);
}

bool wn_drop_is_temporary(const wn_catalog *catalog, const wn_drop *drop) {
    wn_object object;
    WN_EACH(dropped, drop->names) {
        if (!wn_object_find_in(catalog, true, dropped->name, &object)) return false;
    }
    return true;
}

static bool contains(object_list objects, const wn_object *object) {
    WN_EACH(listed, objects) {
        if (listed->table == object->table && listed->view == object->view && listed->index == object->index &&
            listed->partition == object->partition)
            return true;
    }
    return false;
}

/* Only a temporary view can read a temporary object, and then it does not see another of the same name. */
static bool depends_on(const wn_catalog *catalog, const wn_view *view, const wn_object *object) {
    bool is_named = false;
    for (uint32_t i = 0; i < view->dependency_count; i++) is_named |= strcmp(view->dependencies[i], object->name) == 0;
    if (!is_named) return false;
    wn_object hiding;
    return object->is_temporary == (view->is_temporary && wn_object_find_in(catalog, true, object->name, &hiding));
}

static winnow_status add_views(const wn_run *run, object_list *doomed, cascade *dependents, winnow_error *err) {
    const wn_catalog *catalog = wn_transaction_catalog(run->transaction);
    for (uint32_t i = 0; i < doomed->count; i++) {
        const wn_object object = doomed->items[i];
        for (uint32_t entry = 0; entry < wn_catalog_count(catalog); entry++) {
            const wn_object other = wn_object_of_entry(wn_catalog_at(catalog, entry));
            if (!other.view || !depends_on(catalog, other.view, &object) || contains(*doomed, &other)) continue;
            WN_TRY(cascade_to(dependents, &object, wn_arena_printf(run->plan_arena, "view %s", other.name), err));
            WN_PUSH(*doomed, run->plan_arena, err, other);
        }
    }
    return WINNOW_OK;
}

/* Whether one of the objects is the table that the foreign key refers to, or the last index that makes its key unique.
 */
static bool is_orphaned(const wn_catalog *catalog, const wn_object *owner, const wn_constraint *constraint,
                        object_list doomed, wn_object *cause) {
    if (constraint->kind != WN_CONSTRAINT_FOREIGN_KEY ||
        !wn_object_find_in(catalog, owner->is_temporary, constraint->referenced_table, cause)) {
        return false;
    }
    if (contains(doomed, cause)) return true;
    const wn_table *table = cause->table;
    for (const wn_index_definition *index = table->indexes; index < table->indexes + table->index_count; index++) {
        if (!wn_index_is_unique_on(index, constraint->referenced_columns, constraint->column_count)) continue;
        *cause = (wn_object){WN_OBJECT_INDEX, index->name, owner->is_temporary, .table = table, .index = index};
        if (!contains(doomed, cause)) return false;
    }
    return true;
}

static winnow_status drop_foreign_keys_of(const wn_run *run, const wn_catalog *catalog, const wn_object *owner,
                                          object_list doomed, cascade *dependents, winnow_error *err) {
    wn_table_definition definition = owner->table->definition;
    WN_LIST(wn_constraint) kept = {0};
    for (uint32_t i = 0; i < definition.constraint_count; i++) {
        const wn_constraint *constraint = &definition.constraints[i];
        wn_object cause;
        if (is_orphaned(catalog, owner, constraint, doomed, &cause)) {
            const char *name =
                wn_arena_printf(run->plan_arena, "constraint %s on table %s", constraint->name, owner->name);
            WN_TRY(cascade_to(dependents, &cause, name, err));
        } else {
            WN_PUSH(kept, run->plan_arena, err, *constraint);
        }
    }
    if (kept.count == definition.constraint_count) return WINNOW_OK;
    definition.constraints = kept.items;
    definition.constraint_count = kept.count;
    return wn_transaction_redefine(run->transaction, owner->table, &definition, err);
}

static winnow_status drop_foreign_keys(const wn_run *run, object_list doomed, cascade *dependents, winnow_error *err) {
    const wn_catalog *catalog = wn_transaction_catalog(run->transaction);
    for (uint32_t entry = 0; entry < wn_catalog_count(catalog); entry++) {
        const wn_object owner = wn_object_of_entry(wn_catalog_at(catalog, entry));
        if (!owner.table || contains(doomed, &owner)) continue;
        WN_TRY(drop_foreign_keys_of(run, catalog, &owner, doomed, dependents, err));
    }
    return WINNOW_OK;
}

static winnow_status drop_alone(wn_transaction *transaction, const wn_object *object, winnow_error *err) {
    switch (object->kind) {
    case WN_OBJECT_TABLE: return wn_transaction_drop_table(transaction, object->table, err);
    case WN_OBJECT_VIEW: return wn_transaction_drop_view(transaction, object->view, err);
    case WN_OBJECT_INDEX:
        if (object->index->kind == WN_INDEX_PRIMARY_KEY || object->index->kind == WN_INDEX_UNIQUE_CONSTRAINT) {
            return wn_fail(err, "2BP01", WN_NO_POSITION,
                           "cannot drop index %s because constraint %s on table %s requires it", object->name,
                           object->name, object->table->definition.name);
        }
        return wn_transaction_drop_index(transaction, object->table, object->name, err);
    }
    WN_UNREACHABLE();
}

static winnow_status drop_partition(const wn_run *run, const wn_object *object, object_list doomed, winnow_error *err) {
    if (contains(doomed, &(wn_object){.table = object->table})) return WINNOW_OK;
    WN_TRY(wn_check_partition_unreferenced(run, object->table, object->partition, "drop", "2BP01", err));
    return wn_transaction_drop_partition(run->transaction, object->table, object->partition->id, err);
}

static winnow_status drop_all(wn_run *run, object_list doomed, bool cascades, winnow_error *err) {
    cascade dependents = {cascades};
    WN_TRY(add_views(run, &doomed, &dependents, err));
    WN_TRY(drop_foreign_keys(run, doomed, &dependents, err));
    WN_EACH(object, doomed) {
        if (object->partition) WN_TRY(drop_partition(run, object, doomed, err));
        else WN_TRY(drop_alone(run->transaction, object, err));
    }
    if (dependents.count == 1) wn_run_notice(run, "drop cascades to %s", dependents.latest);
    if (dependents.count > 1) wn_run_notice(run, "drop cascades to %u other objects", dependents.count);
    return WINNOW_OK;
}

winnow_status wn_drop_object(wn_run *run, const wn_object *object, winnow_error *err) {
    object_list doomed = {0};
    WN_PUSH(doomed, run->plan_arena, err, *object);
    return drop_all(run, doomed, false, err);
}

winnow_status wn_drop_view_and_readers(wn_run *run, const wn_view *view, winnow_error *err) {
    object_list doomed = {0};
    WN_PUSH(doomed, run->plan_arena, err, wn_object_of_entry((wn_catalog_entry){.view = view}));
    return drop_all(run, doomed, true, err);
}

static winnow_status fail_missing(const wn_catalog *catalog, wn_object_kind kind, const wn_dropped_name *dropped,
                                  winnow_error *err) {
    wn_suggestion suggestion = {dropped->name};
    for (uint32_t entry = 0; entry < wn_catalog_count(catalog); entry++) {
        const wn_object object = wn_object_of_entry(wn_catalog_at(catalog, entry));
        if (object.kind == kind) wn_suggestion_consider(&suggestion, object.name);
        for (uint32_t i = 0; kind == WN_OBJECT_INDEX && object.table && i < object.table->index_count; i++)
            wn_suggestion_consider(&suggestion, object.table->indexes[i].name);
    }
    return wn_fail_suggesting(&suggestion, err, kind == WN_OBJECT_INDEX ? "42704" : "42P01", dropped->position,
                              "%s \"%s\" does not exist", wn_object_noun(kind), dropped->name);
}

winnow_status wn_run_drop(wn_run *run, const wn_drop *drop, winnow_error *err) {
    static const char *const tags[] = {
        [WN_OBJECT_TABLE] = "DROP TABLE", [WN_OBJECT_VIEW] = "DROP VIEW", [WN_OBJECT_INDEX] = "DROP INDEX"};
    const char *noun = wn_object_noun(drop->object);
    object_list doomed = {0};
    WN_EACH(dropped, drop->names) {
        wn_object object;
        if (wn_object_find(wn_transaction_catalog(run->transaction), dropped->name, &object)) {
            WN_TRY(wn_object_expect(&object, drop->object, err));
            if (!contains(doomed, &object)) WN_PUSH(doomed, run->plan_arena, err, object);
        } else if (drop->if_exists) {
            wn_run_notice(run, "%s \"%s\" does not exist, skipping", noun, dropped->name);
        } else {
            return fail_missing(wn_transaction_catalog(run->transaction), drop->object, dropped, err);
        }
    }
    wn_run_set_tag(run, "%s", tags[drop->object]);
    return drop_all(run, doomed, drop->cascade, err);
}
