/* Work on a whole store, beside its readers. */
#pragma once

#include "storage/transaction.h"

/* Rewrites rows without what was deleted or dropped. Then moves data
 * towards the file's start and cuts the file, as far as snapshots allow. It is a series of transactions, so the caller
 * must not be in one, and should hold no snapshot. */
winnow_status wn_store_vacuum(wn_store *store, wn_transaction_options options, winnow_error *err);

/* Copies the newest commit to a file that does not exist yet (58P02), while others write. A failure leaves no file. */
winnow_status wn_store_backup(wn_store *store, const char *path, winnow_error *err);

typedef WN_LIST(const char *) wn_damage_list;

/* Verifies everything in the newest commit afresh, and adds a message for each damaged part. Damage that keeps a
 * snapshot from being taken is an error instead. */
winnow_status wn_store_check(wn_store *store, wn_arena *arena, wn_damage_list *damage, winnow_error *err);
