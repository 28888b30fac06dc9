/* COPY, in both directions: its format and its options. */
#include "planner/sql/statements/statements.h"

#include "planner/sql/statements/copy_parquet.h"
#include "planner/sql/suggest.h"
#include "storage/files/export_options.h"
#include "storage/files/format.h"

#include <strings.h>

enum { FORMAT, FORCE_QUOTE, PARTITION_BY, APPEND, ROW_GROUP_SIZE, BLOOM_FILTERS, FIRST_CSV_OPTION };
enum { LARGEST_ROW_GROUP = 1 << 24 };

static const char *const option_names[] = {"format",         "force_quote",   "partition_by",      "append",
                                           "row_group_size", "bloom_filters", WN_CSV_OPTION_NAMES, NULL};

typedef struct {
    wn_binder *binder;
    const PgQuery__CopyStmt *node;
    const PgQuery__DefElem *given[WN_COUNT_OF(option_names)];
    wn_export_options *options;
} copy_binder;

static bool has_extension(const char *path, const char *extension) {
    const char *slash = strrchr(path, '/');
    return strcasestr(slash ? slash : path, extension);
}

/* Without FORMAT or a telling extension it is text, as in PostgreSQL; but folders are Parquet. */
static void choose_format_by_name(const copy_binder *self) {
    const char *path = self->node->filename;
    const wn_file_format *format = wn_file_format_of_path(path);
    wn_export_options *options = self->options;
    const bool is_csv = format && wn_name_is(format->function_name, "read_csv");
    if (format ? !is_csv : self->given[PARTITION_BY] || self->given[APPEND]) options->format = WN_EXPORT_PARQUET;
    options->csv.is_text_format = !is_csv || has_extension(path, ".txt");
    if (options->csv.is_text_format || self->node->is_from) return;
    options->csv.header = has_extension(path, ".tbl") ? WN_OFF : WN_ON;
    if (has_extension(path, ".tsv") || has_extension(path, ".tab")) options->csv.delimiter = '\t';
    if (has_extension(path, ".tbl") || has_extension(path, ".psv")) options->csv.delimiter = '|';
}

static winnow_status choose_format(const copy_binder *self) {
    wn_export_options *options = self->options;
    if (!self->given[FORMAT]) {
        choose_format_by_name(self);
        return WINNOW_OK;
    }
    const char *name;
    WN_TRY(wn_option_text(self->binder, self->given[FORMAT], &name));
    if (strcasecmp(name, "text") == 0) {
        options->csv.is_text_format = true;
    } else if (strcasecmp(name, "parquet") == 0) {
        options->format = WN_EXPORT_PARQUET;
    } else if (strcasecmp(name, "excel_csv") == 0) {
        options->csv.header = WN_ON;
        options->csv.guards_formulas = true;
    } else if (strcasecmp(name, "csv") != 0) {
        return wn_fail(self->binder->err, "0A000", self->given[FORMAT]->location,
                       "format \"%s\" is not supported; use text, csv, excel_csv or parquet", name);
    }
    return WINNOW_OK;
}

static bool is_reading_switch(const char *name) {
    return wn_name_is(name, "trim") || wn_name_is(name, "skip_empty_rows") || wn_name_is(name, "skip_units") ||
           wn_name_is(name, "skip_totals");
}

/* Completes "available only ...", or is NULL where the option applies. */
static const char *restriction_of(const copy_binder *self, size_t index) {
    const char *name = option_names[index];
    const bool is_parquet = self->options->format == WN_EXPORT_PARQUET;
    if (index == FORMAT) return NULL;
    if (index < FIRST_CSV_OPTION && self->node->is_from) return "using COPY TO";
    if (index == PARTITION_BY || index == APPEND) return *self->node->filename ? NULL : "with a path";
    if (index == ROW_GROUP_SIZE || index == BLOOM_FILTERS) return is_parquet ? NULL : "for Parquet";
    if (wn_name_is(name, "compression")) return is_parquet && self->node->is_from ? "in CSV mode" : NULL;
    if (is_parquet || (index == FORCE_QUOTE && self->options->csv.is_text_format)) return "in CSV mode";
    const bool is_for_reading = wn_name_is(name, "skip") || wn_name_is(name, "date_order") || is_reading_switch(name);
    return is_for_reading && !self->node->is_from ? "using COPY FROM" : NULL;
}

static winnow_status fail_option(wn_binder *binder, int32_t position) {
    const winnow_error cause = *binder->err;
    return wn_fail(binder->err, cause.sqlstate, position, "COPY %s", cause.message);
}

static winnow_status bind_options(copy_binder *self) {
    wn_binder *binder = self->binder;
    const wn_nodes nodes = WN_NODES(self->node, options);
    WN_NEW(self->options, 1, binder->arena, binder->err);
    wn_export_options *options = self->options;
    WN_TRY(wn_collect_options(binder, "COPY", nodes, option_names, self->given));
    WN_TRY(choose_format(self));
    for (size_t i = 0; option_names[i]; i++) {
        const PgQuery__DefElem *option = self->given[i];
        const char *restriction = option ? restriction_of(self, i) : NULL;
        if (restriction)
            return wn_fail(binder->err, "0A000", option->location, "COPY %s available only %s", option->defname,
                           restriction);
        if (!option || i < FIRST_CSV_OPTION) continue;
        const char *value = "true";
        if (option->arg || (!wn_name_is(option->defname, "header") && !is_reading_switch(option->defname)))
            WN_TRY(wn_option_text(binder, option, &value));
        if (options->format == WN_EXPORT_PARQUET) options->codec = value;
        else if (wn_csv_option_set(&options->csv, option->defname, value, binder->err) != WINNOW_OK)
            return fail_option(binder, option->location);
    }
    if (wn_csv_options_check(&options->csv, binder->err) == WINNOW_OK) return WINNOW_OK;
    return fail_option(binder, wn_node_position(nodes.items[0]));
}

static winnow_status bind_copy_from(const wn_scope *scope, const copy_binder *self, wn_statement *statement) {
    const PgQuery__CopyStmt *node = self->node;
    if (self->options->format == WN_EXPORT_PARQUET) return wn_bind_copy_parquet(scope, node, statement);
    *statement = (wn_statement){WN_STATEMENT_COPY_FROM, node->relation->location};
    wn_copy_from *copy = &statement->as.copy_from;
    *copy = (wn_copy_from){.path = *node->filename ? node->filename : NULL,
                           .options = &self->options->csv,
                           .lists_columns = node->n_attlist > 0};
    return wn_bind_copy_target(scope, node, copy);
}

/* COPY t (a, b) TO copies SELECT a, b FROM t. */
static winnow_status select_from_table(const wn_scope *outer, const PgQuery__CopyStmt *node, wn_selection *selection) {
    wn_binder *binder = outer->binder;
    const int32_t position = node->relation->location;
    wn_scope scope;
    WN_TRY(wn_scope_nest(binder, outer, &scope));
    *selection = (wn_selection){.level = scope.level};
    WN_TRY(wn_bind_relation(&scope, node->relation, &selection->plan));
    scope.end_item = scope.level->items.count;
    const wn_named_columns all = scope.level->items.items[0]->columns;
    for (size_t i = 0; i < (node->n_attlist ? node->n_attlist : all.count); i++) {
        const char *name = node->n_attlist ? node->attlist[i]->string->sval : all.items[i].name;
        uint32_t count;
        const wn_named_column *column =
            node->n_attlist ? wn_level_find_column(scope.level, 0, 1, name, &count) : &all.items[i];
        if (!column) {
            return wn_fail(binder->err, "42703", position, "column \"%s\" of relation \"%s\" does not exist", name,
                           node->relation->relname);
        }
        wn_output output = {name, .star_column = column->id, .position = position};
        WN_EACH(earlier, selection->outputs) {
            if (earlier->star_column == column->id)
                return wn_fail(binder->err, "42701", position, "column \"%s\" specified more than once", name);
        }
        WN_TRY(wn_scope_use_column(&scope, column->id, position, &output.expr));
        WN_PUSH(selection->outputs, binder->arena, binder->err, output);
    }
    return WINNOW_OK;
}

/* Marks the result's columns that an option names, as one name, a list of them, or a star. */
static winnow_status find_columns(wn_binder *binder, const PgQuery__DefElem *option, const wn_query *query,
                                  wn_column_list *indexes) {
    const bool is_star = option->arg && WN_IS(option->arg, A_STAR);
    for (uint32_t i = 0; is_star && i < query->result.count; i++) WN_PUSH(*indexes, binder->arena, binder->err, i);
    if (is_star) return WINNOW_OK;
    const bool is_list = option->arg && WN_IS(option->arg, LIST);
    for (size_t item = 0; item < (is_list ? option->arg->list->n_items : 1); item++) {
        const char *name;
        if (is_list) name = option->arg->list->items[item]->string->sval;
        else WN_TRY(wn_option_text(binder, option, &name));
        wn_suggestion suggestion = {name};
        uint32_t index = 0;
        for (; index < query->result.count && !wn_name_is(query->result_names[index], name); index++)
            wn_suggestion_consider(&suggestion, query->result_names[index]);
        if (index == query->result.count) {
            return wn_fail_suggesting(&suggestion, binder->err, "42P10", option->location,
                                      "%s column \"%s\" not referenced by COPY", option->defname, name);
        }
        if (wn_column_list_contains(*indexes, index))
            return wn_fail(binder->err, "42701", option->location, "column \"%s\" specified more than once", name);
        WN_PUSH(*indexes, binder->arena, binder->err, index);
    }
    return WINNOW_OK;
}

static winnow_status bind_column_options(const copy_binder *self, const wn_query *query) {
    wn_binder *binder = self->binder;
    wn_export_options *options = self->options;
    wn_column_list quoted = {0};
    wn_column_list keys = {0};
    if (self->given[FORCE_QUOTE]) WN_TRY(find_columns(binder, self->given[FORCE_QUOTE], query, &quoted));
    bool *is_always_quoted;
    WN_NEW(is_always_quoted, query->result.count, binder->arena, binder->err);
    WN_EACH(index, quoted) is_always_quoted[*index] = true;
    options->is_always_quoted = is_always_quoted;
    if (self->given[PARTITION_BY]) WN_TRY(find_columns(binder, self->given[PARTITION_BY], query, &keys));
    WN_EACH(index, keys) WN_PUSH(options->partition_columns, binder->arena, binder->err, *index);
    if (keys.count < query->result.count) return WINNOW_OK;
    return wn_fail(binder->err, "42P10", keys.count ? self->given[PARTITION_BY]->location : WN_NO_POSITION,
                   "COPY needs at least one column to write%s", keys.count ? ", apart from those of partition_by" : "");
}

static winnow_status bind_row_group_size(const copy_binder *self) {
    const PgQuery__DefElem *option = self->given[ROW_GROUP_SIZE];
    if (!option) return WINNOW_OK;
    const int32_t rows = option->arg && WN_IS(option->arg, INTEGER) ? option->arg->integer->ival : 0;
    self->options->row_group_rows = (uint32_t)rows;
    if (rows >= 1 && rows <= LARGEST_ROW_GROUP) return WINNOW_OK;
    return wn_fail(self->binder->err, "22023", option->location,
                   "COPY row_group_size must be a number of rows from 1 to %d", LARGEST_ROW_GROUP);
}

static winnow_status bind_copy_to(const wn_scope *scope, const copy_binder *self, wn_statement *statement) {
    wn_binder *binder = self->binder;
    const PgQuery__CopyStmt *node = self->node;
    wn_export_options *options = self->options;
    WN_REFUSE_ANY(binder, node,
                  {node->query && !WN_IS(node->query, SELECT_STMT), "COPY of a statement that changes rows"},
                  {options->csv.header_must_match, "HEADER match in COPY TO"},
                  {options->csv.has_no_quotes, "COPY TO without a quote"});
    options->path = *node->filename ? node->filename : NULL;
    if (self->given[APPEND]) WN_TRY(wn_option_boolean(binder, self->given[APPEND], &options->appends));
    bool has_bloom_filters = true;
    if (self->given[BLOOM_FILTERS]) WN_TRY(wn_option_boolean(binder, self->given[BLOOM_FILTERS], &has_bloom_filters));
    options->omits_bloom_filters = !has_bloom_filters;
    WN_TRY(bind_row_group_size(self));
    wn_selection selection;
    if (node->query) WN_TRY(wn_bind_select(scope, node->query->select_stmt, &selection));
    else WN_TRY(select_from_table(scope, node, &selection));
    *statement = (wn_statement){WN_STATEMENT_COPY_TO, WN_NO_POSITION, .as.copy_to.options = options};
    WN_TRY(wn_finish_query(binder, &selection, &statement->as.copy_to.query));
    WN_TRY(bind_column_options(self, statement->as.copy_to.query));
    /* The files of a folder are read by name. */
    if ((options->appends || options->partition_columns.count) && options->csv.header == WN_AUTO)
        options->csv.header = options->csv.is_text_format ? WN_OFF : WN_ON;
    return WINNOW_OK;
}

winnow_status wn_bind_copy(const wn_scope *scope, const PgQuery__CopyStmt *node, wn_statement *statement) {
    copy_binder self = {scope->binder, node};
    WN_REFUSE_ANY(self.binder, node, {node->is_program, "COPY with PROGRAM"}, {node->where_clause, "WHERE in COPY"});
    WN_TRY(bind_options(&self));
    return node->is_from ? bind_copy_from(scope, &self, statement) : bind_copy_to(scope, &self, statement);
}
