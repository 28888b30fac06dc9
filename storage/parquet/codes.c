/* Writers leave a small chunk without a dictionary when it hardly repeats, so such chunks are read whole. */
#include "storage/parquet/codes.h"

#include "core/interrupt.h"
#include "core/settings.h"
#include "storage/blocks/dictionary.h"
#include "storage/parquet/page.h"
#include "storage/parquet/reader.h"

/* At most FREE_TEXTS are looked up, and one more for every so many rows. */
enum { FREE_TEXTS = 4096, ROWS_PER_TEXT = 32, MAX_TEXT_BYTES = 4 << 20 };
enum { MANY_FILES = 1000, PIECES_PER_TASK = 64, MAX_FETCHED_BYTES = 8 << 10 };

typedef struct {
    const wn_parquet_table *table;
    uint32_t index;
    wn_arena *arena, *scratch;
    wn_text_set set;
    int64_t texts_left, bytes_left;
    winnow_error *err;
} coder;

static bool is_over_budget(const coder *c) {
    return c->texts_left < 0 || c->bytes_left < 0 || c->set.texts.count > WN_DICTIONARY_CAPACITY;
}

static winnow_status code_of(coder *c, wn_text text, uint32_t *code) {
    const uint32_t known_count = c->set.texts.count;
    WN_TRY(wn_text_set_add(&c->set, c->arena, text, code, c->err));
    if (*code < known_count) return WINNOW_OK;
    c->bytes_left -= (int64_t)text.size;
    return wn_text_copy(c->arena, text, &c->set.texts.items[*code], c->err);
}

static winnow_status add_to_map(coder *c, wn_text text, wn_parquet_code_map *map, uint32_t *code) {
    WN_TRY(code_of(c, text, code));
    map->range = wn_range_hull(map->range, (wn_range){*code, *code});
    wn_bit_set(map->folded, *code % (64 * WN_COUNT_OF(map->folded)));
    return WINNOW_OK;
}

static winnow_status map_entries(coder *c, const wn_parquet_page *dictionary, wn_parquet_code_map *map) {
    map->entry_count = dictionary->row_count;
    c->texts_left -= map->entry_count;
    if (is_over_budget(c)) return WINNOW_OK;
    uint32_t *codes;
    WN_NEW(codes, WN_MAX(map->entry_count + 1, WN_SMALL_CODE_TABLE), c->arena, c->err);
    map->codes = codes;
    for (uint32_t i = 0; i < map->entry_count && !is_over_budget(c); i++)
        WN_TRY(add_to_map(c, wn_parquet_page_value(dictionary, i).text, map, &codes[i]));
    return WINNOW_OK;
}

static winnow_status map_rows(coder *c, uint32_t piece, uint32_t row_count, wn_parquet_code_map *map) {
    c->texts_left -= row_count;
    if (row_count > WN_MAX_ROW_GROUP_ROWS) c->texts_left = -1;
    if (is_over_budget(c)) return WINNOW_OK;
    void *reader;
    uint32_t *codes;
    wn_text *texts;
    WN_NEW(codes, row_count, c->arena, c->err);
    WN_NEW_RAW(texts, WN_BATCH_ROWS + 64, c->scratch, c->err);
    map->codes = codes;
    map->is_by_row = true;
    WN_TRY(wn_parquet_reader_create(c->scratch, c->table, c->index, WN_LAYOUT_TEXT, c->table->access->isa, &reader,
                                    c->err));
    WN_TRY(wn_parquet_reader_open(reader, piece, c->err));
    for (uint32_t first = 0; first < row_count && !is_over_budget(c); first += WN_BATCH_ROWS) {
        const wn_block_rows rows = {WN_MIN(row_count - first, WN_BATCH_ROWS), first};
        uint64_t validity[WN_BATCH_ROWS / 64];
        WN_TRY(wn_parquet_reader_read(reader, rows, texts, c->err));
        WN_TRY(wn_parquet_reader_read_validity(reader, rows, validity, c->err));
        for (uint32_t i = 0; i < rows.count; i++) {
            if (wn_bit_get(validity, i)) WN_TRY(add_to_map(c, texts[i], map, &codes[first + i]));
        }
    }
    wn_arena_reset(c->scratch);
    return WINNOW_OK;
}

static winnow_status map_chunk(coder *c, const wn_parquet_chunk *chunk, uint32_t piece, wn_parquet_code_map *map) {
    *map = (wn_parquet_code_map){.range = WN_EMPTY_RANGE};
    wn_cached *dictionary;
    WN_TRY(wn_parquet_get_whole_dictionary(chunk, &dictionary, c->err));
    if (!dictionary) return map_rows(c, piece, chunk->row_count, map);
    const winnow_status status = map_entries(c, wn_part_value(dictionary), map);
    wn_part_release(chunk->file->home, &dictionary);
    return status;
}

/* What the footers alone tell of the texts to look up. */
static int64_t fewest_texts(const wn_parquet_table *table, const wn_parquet_column *column) {
    int64_t count = 0;
    for (uint32_t piece = 0; piece < table->table.row_group_count; piece++) {
        const wn_parquet_chunk *chunk = wn_parquet_chunk_of(table, column, piece);
        if (!chunk || table->pieces[piece].first_row || chunk->bounds.nulls == WN_NULLS_ALL) continue;
        count += chunk->coding == WN_CODED_NOT_ALL ? chunk->row_count : chunk->distinct_count;
    }
    return count;
}

/* Brings the dictionaries of some pieces into the cache. Failures show later. */
static winnow_status fetch_dictionaries(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    const coder *c = context;
    for (uint32_t piece = task * PIECES_PER_TASK;
         piece < WN_MIN((task + 1) * PIECES_PER_TASK, c->table->table.row_group_count); piece++) {
        const wn_parquet_chunk *chunk = wn_parquet_chunk_of(c->table, &c->table->columns[c->index], piece);
        wn_cached *directory;
        wn_cached *dictionary = NULL;
        if (!chunk || c->table->pieces[piece].first_row || chunk->coding == WN_CODED_NOT_ALL ||
            wn_parquet_get_directory(chunk, &directory, err) != WINNOW_OK)
            continue;
        const wn_parquet_directory *pages = wn_part_value(directory);
        if (pages->dictionary.size_bytes <= MAX_FETCHED_BYTES)
            (void)wn_parquet_get_dictionary(chunk, pages, &dictionary, err);
        wn_part_release(chunk->file->home, &dictionary);
        wn_part_release(chunk->file->home, &directory);
    }
    return WINNOW_OK;
}

/* Most queries skip most of such files, and opening each for its dictionary would cost more than all the rest. */
static bool is_in_many_small_files(const wn_parquet_table *table, const wn_parquet_column *column) {
    uint64_t count = 0;
    for (uint32_t file = 0; file < table->file_count; file++) count += column->sources[file].field != NULL;
    return count > MANY_FILES && table->table.row_count < count * WN_MAX_ROW_GROUP_ROWS;
}

static winnow_status map_column(coder *c, wn_parquet_column *column) {
    const wn_parquet_table *table = c->table;
    for (uint32_t file = 0; file < table->file_count; file++) {
        wn_parquet_source *source = &column->sources[file];
        if (!source->field && !source->constant.is_null)
            WN_TRY(code_of(c, source->constant.value.text, &source->constant_code));
    }
    WN_NEW(column->code_maps, table->table.row_group_count, c->arena, c->err);
    wn_parquet_code_map *map = NULL;
    for (uint32_t piece = 0; piece < table->table.row_group_count && !is_over_budget(c); piece++) {
        const wn_parquet_chunk *chunk = wn_parquet_chunk_of(table, column, piece);
        if (!chunk || chunk->bounds.nulls == WN_NULLS_ALL) continue;
        if (table->pieces[piece].first_row == 0) {
            WN_NEW_RAW(map, 1, c->arena, c->err);
            WN_TRY(map_chunk(c, chunk, piece, map));
        }
        column->code_maps[piece] = map;
    }
    return WINNOW_OK;
}

winnow_status wn_parquet_make_codes(wn_parquet_table *table, uint32_t index, const wn_dictionary **dictionary,
                                    winnow_error *err) {
    wn_parquet_column *column = &table->columns[index];
    coder c = {table, index, .texts_left = (int64_t)(FREE_TEXTS + table->table.row_count / ROWS_PER_TEXT),
               .bytes_left = MAX_TEXT_BYTES, .err = err};
    *dictionary = NULL;
    if (fewest_texts(table, column) > c.texts_left || is_in_many_small_files(table, column)) return WINNOW_OK;
    const uint32_t task_count = (table->table.row_group_count + PIECES_PER_TASK - 1) / PIECES_PER_TASK;
    if (task_count > 2) WN_TRY(wn_file_parallel_for(table->access, task_count, fetch_dictionaries, &c, err));
    WN_TRY(wn_arena_create_child(table->arena, &c.arena, err));
    WN_TRY(wn_arena_create_child(c.arena, &c.scratch, err));
    /* Damage is left for the scan to find, since it may well skip that chunk. */
    if (map_column(&c, column) != WINNOW_OK || is_over_budget(&c) || c.set.texts.count == 0) {
        wn_arena_reset(c.arena);
        column->code_maps = NULL;
        return wn_check_interrupt(err);
    }
    wn_dictionary *made;
    WN_NEW_RAW(made, 1, c.arena, err);
    *made = (wn_dictionary){c.set.texts.items, c.set.texts.count};
    *dictionary = made;
    return WINNOW_OK;
}
