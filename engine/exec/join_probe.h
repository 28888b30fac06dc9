/* The steps that probe a join index. */
#pragma once

#include "engine/exec/join_ranges.h"

#include "core/program/builder.h"
#include "storage/table.h"

typedef struct {
    wn_register found; /* Meaningful in the active rows. */
    wn_register
        place; /* The right row when the index is unique; otherwise the key's rank if dense, or its first entry. */
} wn_lookup;

/* Membership and place are apart, so that rows can be dropped in between. With a hash table one step gives both. */
wn_lookup wn_emit_lookup(wn_builder *builder, const wn_join_index *index, wn_operand key);
wn_register wn_emit_lookup_place(wn_builder *builder, const wn_join_index *index, wn_operand key, wn_lookup lookup);

/* Sets the flag of each right row that the mask names. Flags are 0 or 1, and many workers set them at once. */
void wn_emit_flag_rows(wn_builder *builder, int32_t *flags, wn_register mask, wn_register rows);

typedef enum {
    WN_EXPAND_PAIRS,        /* The matching pairs go on. */
    WN_EXPAND_PADDED_PAIRS, /* So do left rows without a match. */
    WN_EXPAND_SINGLE_PAIR,  /* The same, but a second match is an error. */
    WN_EXPAND_EXISTENCE,    /* The left rows go on, each knowing whether it matched. */
    WN_EXPAND_FLAGS,        /* Only the right rows' flags are wanted. */
} wn_expansion_kind;

typedef struct {
    wn_expansion_kind kind;
    const wn_join_index *index;
    int32_t *flags;               /* Optional: of the right rows that matched. */
    bool has_conditions;          /* Otherwise every pair matches. */
    const wn_join_ranges *ranges; /* Optional. */
    /* In place of the index: gives an outer row's partners, which are then 64-bit ids. */
    winnow_status (*find_partners)(const void *context, uint32_t worker, uint32_t row, wn_row_ids *partners,
                                   winnow_error *err);
    const void *context;
    bool is_numbering; /* Or the partners are the 64-bit numbers from 0 to the row's `place`. */
} wn_expansion;

/* For an index that is not unique: pairs each found row with its key's entries. Until wn_end_expansion, the builder
 * works on those pairs, whose right rows are in the register that this returns. */
wn_register wn_begin_expansion(wn_builder *builder, const wn_expansion *expansion, wn_lookup lookup);

typedef struct {
    wn_register matched;
    wn_register unknown; /* For existence: some pair was neither a match nor ruled out. */
} wn_matches;

/* Takes masks over the pairs, and gives masks over the rows that go on. */
wn_matches wn_end_expansion(wn_builder *builder, const wn_expansion *expansion, wn_guard_scope before,
                            wn_register active_before, wn_register right_rows, wn_matches pairs);
