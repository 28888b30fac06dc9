/* A segment is a row group, and its parts are the column chunks. A row group's Bloom filters follow it. The page
 * indexes stand together before the footer, so that a reader gets them at once. */
#include "storage/parquet/writer.h"

#include "storage/parquet/write_chunk.h"

enum { DEFAULT_ROW_GROUP_ROWS = 1 << 17, FORMAT_VERSION = 1 };

typedef struct {
    wn_file_encoder encoder;
    wn_arena *arena;
    wn_export_columns columns;
    wn_parquet_chunk_options options;
    wn_parquet_file_metadata model; /* A footer without rows. */
    wn_buffer bloom_filters;        /* Of the row group that is being stored. */
} parquet_writer;

/* Until it is finished, the offsets of indexes count from the starts of these buffers. */
typedef struct {
    wn_new_file *file;
    wn_parquet_file_metadata footer;
    wn_buffer column_indexes, offset_indexes;
} file_state;

static wn_text text_of(const wn_buffer *buffer) { return (wn_text){(const char *)buffer->data, buffer->size_bytes}; }

static winnow_status start(wn_file_encoder *encoder, wn_new_file *file, void **state, winnow_error *err) {
    const parquet_writer *writer = (const parquet_writer *)encoder;
    file_state *started;
    WN_NEW(started, 1, writer->arena, err);
    *started = (file_state){file, writer->model, {writer->arena}, {writer->arena}};
    *state = started;
    return wn_new_file_append(file, (wn_text){WN_PARQUET_MAGIC, sizeof WN_PARQUET_MAGIC - 1}, err);
}

static winnow_status encode(const wn_file_encoder *encoder, wn_arena *arena, const wn_export_segment *segment,
                            uint32_t part, void **encoded, winnow_error *err) {
    const parquet_writer *writer = (const parquet_writer *)encoder;
    wn_parquet_encoded_chunk *chunk;
    WN_NEW(chunk, 1, arena, err);
    *encoded = chunk;
    return wn_parquet_encode_chunk(arena, writer->options, &writer->columns.items[part], segment, chunk, err);
}

/* Copies what the footer will need out of the chunk's arena. */
static winnow_status keep_metadata(const parquet_writer *writer, uint32_t column, const wn_parquet_encoded_chunk *chunk,
                                   int64_t offset, wn_parquet_column_metadata *metadata, winnow_error *err) {
    wn_arena *arena = writer->arena;
    *metadata = chunk->metadata;
    metadata->present = WN_THRIFT_FIELD(WN_CHUNK_STATISTICS) | WN_THRIFT_FIELD(WN_CHUNK_ENCODING_STATS);
    metadata->data_page_offset += offset;
    metadata->dictionary_page_offset = offset;
    WN_PUSH(metadata->encodings, arena, err, WN_PARQUET_RLE);
    WN_PUSH(metadata->encodings, arena, err, chunk->encoding);
    if (chunk->has_dictionary) WN_PUSH(metadata->encodings, arena, err, WN_PARQUET_PLAIN);
    metadata->path_in_schema.items = &writer->model.schema.items[column + 1].name;
    metadata->path_in_schema.count = 1;
    wn_parquet_encoding_stats *pages;
    WN_NEW(pages, 2, arena, err);
    pages[0] = (wn_parquet_encoding_stats){0, WN_PARQUET_DATA_PAGE, chunk->encoding,
                                           (int32_t)chunk->offset_index.page_locations.count};
    pages[1] = (wn_parquet_encoding_stats){0, WN_PARQUET_DICTIONARY_PAGE, WN_PARQUET_PLAIN, 1};
    metadata->encoding_stats.items = pages;
    metadata->encoding_stats.count = 1 + chunk->has_dictionary;
    if (chunk->has_dictionary) metadata->present |= WN_THRIFT_FIELD(WN_CHUNK_DICTIONARY_OFFSET);
    WN_TRY(wn_text_copy(arena, metadata->statistics.min_value, &metadata->statistics.min_value, err));
    return wn_text_copy(arena, metadata->statistics.max_value, &metadata->statistics.max_value, err);
}

static winnow_status keep_indexes(parquet_writer *writer, file_state *file, wn_parquet_encoded_chunk *chunk,
                                  int64_t offset, wn_parquet_column_chunk *column, winnow_error *err) {
    WN_EACH(page, chunk->offset_index.page_locations) page->offset += offset;
    column->present |= WN_THRIFT_FIELD(WN_COLUMN_OFFSET_INDEX_OFFSET) | WN_THRIFT_FIELD(WN_COLUMN_OFFSET_INDEX_LENGTH);
    column->offset_index_offset = (int64_t)file->offset_indexes.size_bytes;
    WN_TRY(wn_thrift_write(&file->offset_indexes, &wn_parquet_offset_index_thrift, &chunk->offset_index, err));
    column->offset_index_length = (int32_t)((int64_t)file->offset_indexes.size_bytes - column->offset_index_offset);
    if (chunk->column_index.size_bytes) {
        column->present |= WN_THRIFT_FIELD(WN_COLUMN_INDEX_OFFSET) | WN_THRIFT_FIELD(WN_COLUMN_INDEX_LENGTH);
        column->column_index_offset = (int64_t)file->column_indexes.size_bytes;
        column->column_index_length = (int32_t)chunk->column_index.size_bytes;
        WN_TRY(
            wn_buffer_add_bytes(&file->column_indexes, chunk->column_index.data, chunk->column_index.size_bytes, err));
    }
    if (!chunk->bloom_filter.size_bytes) return WINNOW_OK;
    column->meta_data.present |= WN_THRIFT_FIELD(WN_CHUNK_BLOOM_OFFSET) | WN_THRIFT_FIELD(WN_CHUNK_BLOOM_LENGTH);
    column->meta_data.bloom_filter_offset = (int64_t)writer->bloom_filters.size_bytes;
    column->meta_data.bloom_filter_length = (int32_t)chunk->bloom_filter.size_bytes;
    return wn_buffer_add_bytes(&writer->bloom_filters, chunk->bloom_filter.data, chunk->bloom_filter.size_bytes, err);
}

static winnow_status store(wn_file_encoder *encoder, void *state, wn_arena *arena, uint32_t part, void *encoded,
                           winnow_error *err) {
    (void)arena;
    parquet_writer *writer = (parquet_writer *)encoder;
    file_state *file = state;
    wn_parquet_encoded_chunk *chunk = encoded;
    const int64_t offset = (int64_t)wn_new_file_size(file->file);
    if (part == 0) {
        wn_parquet_row_group added = {WN_THRIFT_FIELD(WN_GROUP_FILE_OFFSET) | WN_THRIFT_FIELD(WN_GROUP_COMPRESSED_SIZE),
                                      .num_rows = chunk->metadata.num_values, .file_offset = offset};
        WN_NEW(added.columns.items, writer->columns.count, writer->arena, err);
        WN_PUSH(file->footer.row_groups, writer->arena, err, added);
        file->footer.num_rows += added.num_rows;
        writer->bloom_filters.size_bytes = 0;
    }
    wn_parquet_row_group *group = &file->footer.row_groups.items[file->footer.row_groups.count - 1];
    wn_parquet_column_chunk *column = &group->columns.items[group->columns.count++];
    column->present = WN_THRIFT_FIELD(WN_COLUMN_FILE_OFFSET) | WN_THRIFT_FIELD(WN_COLUMN_METADATA);
    group->total_byte_size += chunk->metadata.total_uncompressed_size;
    group->total_compressed_size += chunk->metadata.total_compressed_size;
    WN_TRY(keep_metadata(writer, part, chunk, offset, &column->meta_data, err));
    WN_TRY(keep_indexes(writer, file, chunk, offset, column, err));
    WN_TRY(wn_new_file_append(file->file, text_of(&chunk->pages), err));
    if (group->columns.count < writer->columns.count) return WINNOW_OK;
    WN_EACH(stored, group->columns) stored->meta_data.bloom_filter_offset += (int64_t)wn_new_file_size(file->file);
    return wn_new_file_append(file->file, text_of(&writer->bloom_filters), err);
}

static winnow_status finish(wn_file_encoder *encoder, void *state, winnow_error *err) {
    parquet_writer *writer = (parquet_writer *)encoder;
    file_state *file = state;
    const int64_t offset = (int64_t)wn_new_file_size(file->file);
    WN_EACH(group, file->footer.row_groups) {
        WN_EACH(column, group->columns) {
            column->column_index_offset += offset;
            column->offset_index_offset += offset + (int64_t)file->column_indexes.size_bytes;
        }
    }
    wn_buffer *tail = &writer->bloom_filters;
    tail->size_bytes = 0;
    WN_TRY(wn_buffer_add_bytes(tail, file->column_indexes.data, file->column_indexes.size_bytes, err));
    WN_TRY(wn_buffer_add_bytes(tail, file->offset_indexes.data, file->offset_indexes.size_bytes, err));
    const size_t footer_start = tail->size_bytes;
    WN_TRY(wn_thrift_write(tail, &wn_parquet_file_metadata_thrift, &file->footer, err));
    const size_t footer_bytes = tail->size_bytes - footer_start;
    if (footer_bytes > INT32_MAX)
        return wn_fail(err, "54000", WN_NO_POSITION, "too many row groups; raise ROW_GROUP_SIZE");
    WN_TRY(wn_buffer_add_bytes(tail, &(uint32_t){(uint32_t)footer_bytes}, sizeof(uint32_t), err));
    WN_TRY(wn_buffer_add_bytes(tail, WN_PARQUET_MAGIC, sizeof WN_PARQUET_MAGIC - 1, err));
    return wn_new_file_append(file->file, text_of(tail), err);
}

static winnow_status describe_schema(parquet_writer *writer, winnow_error *err) {
    static const char creator[] = "Winnow version " WN_VERSION;
    wn_parquet_file_metadata *model = &writer->model;
    *model =
        (wn_parquet_file_metadata){WN_THRIFT_FIELD(WN_FOOTER_CREATED_BY) | WN_THRIFT_FIELD(WN_FOOTER_COLUMN_ORDERS),
                                   FORMAT_VERSION, .created_by = {creator, sizeof creator - 1}};
    WN_PUSH(model->schema, writer->arena, err,
            (wn_parquet_schema_element){WN_THRIFT_FIELD(WN_ELEMENT_CHILDREN), .name = {"schema", 6},
                                        .num_children = (int32_t)writer->columns.count});
    WN_EACH(column, writer->columns) {
        for (const wn_export_column *earlier = writer->columns.items; earlier < column; earlier++) {
            if (strcmp(earlier->name, column->name) != 0) continue;
            return wn_fail(err, "42701", WN_NO_POSITION, "column \"%s\" specified more than once; rename one with AS",
                           column->name);
        }
        WN_PUSH(model->schema, writer->arena, err, wn_parquet_element_for(column));
        WN_PUSH(model->column_orders, writer->arena, err, WN_PARQUET_TYPE_ORDER);
    }
    return WINNOW_OK;
}

winnow_status wn_parquet_writer_create(wn_arena *arena, wn_isa isa, const wn_export_options *options,
                                       wn_export_columns columns, wn_file_encoder **encoder, winnow_error *err) {
    const uint32_t group_rows = options->row_group_rows ? options->row_group_rows : DEFAULT_ROW_GROUP_ROWS;
    parquet_writer *writer;
    WN_NEW(writer, 1, arena, err);
    *encoder = &writer->encoder;
    *writer = (parquet_writer){{".parquet", group_rows, columns.count, true, start, encode, store, finish},
                               arena,
                               columns,
                               {WN_FOR_ISA(wn_parquet_loops, isa), .has_bloom_filters = !options->omits_bloom_filters},
                               .bloom_filters = {arena}};
    WN_TRY(wn_parquet_find_codec(options->codec, &writer->options.codec, err));
    return describe_schema(writer, err);
}
