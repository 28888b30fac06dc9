/* Recursion follows the tables, which do not refer to themselves; in unknown fields it is counted. */
#include "storage/parquet/thrift.h"

#include "storage/parquet/cursor.h"
#include "storage/parquet/varint.h"

/* Types on the wire. A boolean field's value is its type. */
enum { STOP, TRUE_, FALSE_, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID };
enum { MAX_SKIPPED_DEPTH = 64, LONG_LIST = 15, TRUSTED_ITEMS = 64 };

typedef WN_LIST(char) any_list;

static const struct {
    uint8_t wire_type, size_bytes;
} kinds[] = {
    [WN_THRIFT_BOOL] = {TRUE_, sizeof(bool)},
    [WN_THRIFT_I8] = {BYTE, sizeof(int8_t)},
    [WN_THRIFT_I32] = {I32, sizeof(int32_t)},
    [WN_THRIFT_I64] = {I64, sizeof(int64_t)},
    [WN_THRIFT_BINARY] = {BINARY, sizeof(wn_text)},
    [WN_THRIFT_STRUCT] = {STRUCT},
    [WN_THRIFT_EMPTY] = {STRUCT},
    [WN_THRIFT_CHOICE] = {STRUCT, sizeof(int32_t)},
};

static size_t item_bytes(const wn_thrift_field *field) {
    return field->structure ? field->structure->size_bytes : kinds[field->kind].size_bytes;
}

typedef struct {
    wn_byte_cursor in;
    wn_arena *arena;
    bool lacks_memory;
} reader;

/* Gives the type, and moves *number on to the field's. */
static uint32_t read_field_header(wn_byte_cursor *in, uint64_t *number) {
    const uint32_t byte = (uint32_t)wn_cursor_number(in, 1);
    if (byte >> 4) *number += byte >> 4;
    else if (byte) *number = (uint64_t)wn_cursor_zigzag(in);
    return byte & 15;
}

static uint32_t read_list_header(wn_byte_cursor *in, uint64_t *count) {
    const uint32_t byte = (uint32_t)wn_cursor_number(in, 1);
    *count = byte >> 4 == LONG_LIST ? wn_cursor_varint(in) : byte >> 4;
    if (*count > WN_MIN(wn_cursor_left(in), INT32_MAX)) wn_cursor_break(in);
    return byte & 15;
}

static bool is_boolean(uint32_t type) { return type == TRUE_ || type == FALSE_; }

static void skip(wn_byte_cursor *in, uint32_t type, uint32_t depth);

static void skip_struct(wn_byte_cursor *in, uint32_t depth, int32_t *last_number) {
    uint64_t number = 0;
    for (uint32_t type; (type = read_field_header(in, &number)) != STOP;) {
        if (!is_boolean(type)) skip(in, type, depth + 1);
    }
    if (last_number) *last_number = (int32_t)number;
}

static void skip(wn_byte_cursor *in, uint32_t type, uint32_t depth) {
    static const uint8_t fixed_bytes[16] = {[TRUE_] = 1, [FALSE_] = 1, [BYTE] = 1, [DOUBLE] = 8, [UUID] = 16};
    uint64_t count;
    if (depth > MAX_SKIPPED_DEPTH || type == STOP || type > UUID) {
        wn_cursor_break(in);
    } else if (fixed_bytes[type] || type == BINARY) {
        wn_cursor_take(in, type == BINARY ? wn_cursor_varint(in) : fixed_bytes[type]);
    } else if (type == LIST || type == SET) {
        const uint32_t item_type = read_list_header(in, &count);
        for (; count > 0 && !in->is_broken; count--) skip(in, item_type, depth + 1);
    } else if (type == MAP) {
        count = wn_cursor_varint(in);
        const uint32_t types = count ? (uint32_t)wn_cursor_number(in, 1) : 0;
        for (; count > 0 && !in->is_broken; count--) {
            skip(in, types >> 4, depth + 1);
            skip(in, types & 15, depth + 1);
        }
    } else if (type == STRUCT) {
        skip_struct(in, depth, NULL);
    } else {
        wn_cursor_varint(in);
    }
}

/* Integers of every width are written alike, and some writers mix them up. */
static bool is_of_kind(uint32_t type, wn_thrift_kind kind) {
    if (kind == WN_THRIFT_I32 || kind == WN_THRIFT_I64) return type >= I16 && type <= I64;
    return kind == WN_THRIFT_BOOL ? is_boolean(type) : type == kinds[kind].wire_type;
}

static void read_struct(reader *r, const wn_thrift_struct *structure, void *value);

static void read_item(reader *r, const wn_thrift_field *field, void *value) {
    wn_byte_cursor *in = &r->in;
    switch (field->kind) {
    case WN_THRIFT_UNUSED: WN_UNREACHABLE();
    case WN_THRIFT_BOOL: *(bool *)value = wn_cursor_number(in, 1) == TRUE_; return;
    case WN_THRIFT_I8: *(int8_t *)value = (int8_t)wn_cursor_number(in, 1); return;
    case WN_THRIFT_I32: *(int32_t *)value = (int32_t)wn_cursor_zigzag(in); return;
    case WN_THRIFT_I64: *(int64_t *)value = wn_cursor_zigzag(in); return;
    case WN_THRIFT_BINARY: {
        const wn_byte_cursor bytes = wn_cursor_split(in, wn_cursor_varint(in));
        *(wn_text *)value = (wn_text){(const char *)bytes.next, wn_cursor_left(&bytes)};
        return;
    }
    case WN_THRIFT_STRUCT: read_struct(r, field->structure, value); return;
    case WN_THRIFT_EMPTY: skip_struct(in, 0, NULL); return;
    case WN_THRIFT_CHOICE: skip_struct(in, 0, value); return;
    }
}

/* A long list grows as its items turn out to be there, so that a damaged count allocates little. */
static bool read_list(reader *r, const wn_thrift_field *field, any_list *list) {
    uint64_t count;
    const uint32_t type = read_list_header(&r->in, &count);
    const size_t size_bytes = item_bytes(field);
    const bool fits = is_of_kind(type, field->kind);
    *list = (any_list){0};
    for (uint64_t i = 0; i < count && !r->in.is_broken; i++) {
        if (!fits) {
            skip(&r->in, type, 0);
            continue;
        }
        if (list->count == list->capacity) {
            list->capacity = (uint32_t)WN_MIN(count, WN_MAX(8 * i, TRUSTED_ITEMS));
            list->items = wn_array_copy(r->arena, list->items, i, list->capacity - i, size_bytes);
            r->lacks_memory |= !list->items;
        }
        if (!list->items) wn_cursor_break(&r->in);
        else read_item(r, field, list->items + size_bytes * list->count++);
    }
    return fits || count == 0;
}

static bool read_field(reader *r, const wn_thrift_field *field, uint32_t type, void *member) {
    if (field->kind != WN_THRIFT_UNUSED && field->is_list && type == LIST) return read_list(r, field, member);
    const bool fits = !field->is_list && is_of_kind(type, field->kind);
    if (is_boolean(type)) {
        if (fits) *(bool *)member = type == TRUE_;
    } else if (fits) {
        read_item(r, field, member);
    } else {
        skip(&r->in, type, 0);
    }
    return fits;
}

static void read_struct(reader *r, const wn_thrift_struct *structure, void *value) {
    static const wn_thrift_field unknown = {WN_THRIFT_UNUSED};
    memset(value, 0, structure->size_bytes);
    wn_thrift_fields present = 0;
    uint64_t number = 0;
    for (uint32_t type; (type = read_field_header(&r->in, &number)) != STOP;) {
        const wn_thrift_field *field = number < structure->field_count ? &structure->fields[number] : &unknown;
        if (read_field(r, field, type, (char *)value + field->offset)) present |= WN_THRIFT_FIELD(number);
    }
    *(wn_thrift_fields *)value = present;
    for (wn_thrift_fields missing = structure->required & ~present; missing; missing &= missing - 1) {
        if (!structure->fields[__builtin_ctz(missing)].is_list) wn_cursor_break(&r->in);
    }
}

winnow_status wn_thrift_read(wn_arena *arena, const wn_thrift_struct *structure, wn_text bytes, void *value,
                             size_t *used_bytes, winnow_error *err) {
    reader r = {wn_cursor_over(bytes.data, bytes.size), arena};
    read_struct(&r, structure, value);
    *used_bytes = r.in.is_broken ? 0 : bytes.size - wn_cursor_left(&r.in);
    return r.lacks_memory ? wn_fail_memory(err) : WINNOW_OK;
}

typedef struct {
    wn_buffer *out;
    bool lacks_memory;
} writer;

static void write_bytes(writer *w, const void *data, size_t size_bytes) {
    w->lacks_memory |= !wn_buffer_reserve(w->out, size_bytes);
    if (w->lacks_memory || size_bytes == 0) return;
    memcpy(w->out->data + w->out->size_bytes, data, size_bytes);
    w->out->size_bytes += size_bytes;
}

static void write_byte(writer *w, uint64_t byte) { write_bytes(w, &(uint8_t){(uint8_t)byte}, 1); }

static void write_varint(writer *w, uint64_t number) {
    uint8_t bytes[WN_VARINT_BYTES];
    write_bytes(w, bytes, (size_t)(wn_varint_write(number, bytes) - bytes));
}

static void write_zigzag(writer *w, int64_t number) { write_varint(w, wn_zigzag(number)); }

static void write_field_header(writer *w, uint32_t previous, uint32_t number, uint32_t type) {
    const bool is_near = number - previous <= 15;
    write_byte(w, (is_near ? (number - previous) << 4 : 0) | type);
    if (!is_near) write_zigzag(w, number);
}

static void write_struct(writer *w, const wn_thrift_struct *structure, const void *value);

static void write_item(writer *w, const wn_thrift_field *field, const void *value) {
    const wn_text *text = value;
    switch (field->kind) {
    case WN_THRIFT_UNUSED: WN_UNREACHABLE();
    case WN_THRIFT_BOOL: write_byte(w, *(const bool *)value ? TRUE_ : FALSE_); return;
    case WN_THRIFT_I8: write_bytes(w, value, 1); return;
    case WN_THRIFT_I32: write_zigzag(w, *(const int32_t *)value); return;
    case WN_THRIFT_I64: write_zigzag(w, *(const int64_t *)value); return;
    case WN_THRIFT_BINARY:
        write_varint(w, text->size);
        write_bytes(w, text->data, text->size);
        return;
    case WN_THRIFT_STRUCT: write_struct(w, field->structure, value); return;
    case WN_THRIFT_EMPTY: write_byte(w, STOP); return;
    case WN_THRIFT_CHOICE:
        write_field_header(w, 0, (uint32_t)*(const int32_t *)value, STRUCT);
        write_bytes(w, (uint8_t[]){STOP, STOP}, 2);
        return;
    }
}

static void write_list(writer *w, const wn_thrift_field *field, const any_list *list) {
    write_byte(w, WN_MIN(list->count, LONG_LIST) << 4 | kinds[field->kind].wire_type);
    if (list->count >= LONG_LIST) write_varint(w, list->count);
    for (size_t i = 0; i < list->count; i++) write_item(w, field, list->items + i * item_bytes(field));
}

static void write_struct(writer *w, const wn_thrift_struct *structure, const void *value) {
    const wn_thrift_fields present = *(const wn_thrift_fields *)value | structure->required;
    for (uint32_t number = 1, previous = 0; number < structure->field_count; number++) {
        if (!(present & WN_THRIFT_FIELD(number))) continue;
        const wn_thrift_field *field = &structure->fields[number];
        const void *member = (const char *)value + field->offset;
        if (field->is_list) {
            write_field_header(w, previous, number, LIST);
            write_list(w, field, member);
        } else if (field->kind == WN_THRIFT_BOOL) {
            write_field_header(w, previous, number, *(const bool *)member ? TRUE_ : FALSE_);
        } else {
            write_field_header(w, previous, number, kinds[field->kind].wire_type);
            write_item(w, field, member);
        }
        previous = number;
    }
    write_byte(w, STOP);
}

winnow_status wn_thrift_write(wn_buffer *out, const wn_thrift_struct *structure, const void *value, winnow_error *err) {
    writer w = {out};
    write_struct(&w, structure, value);
    return w.lacks_memory ? wn_fail_memory(err) : WINNOW_OK;
}
