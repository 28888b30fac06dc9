/* Writes Parquet files, with all that lets a reader skip: bounds, page indexes and Bloom filters. */
#pragma once

#include "core/isa.h"
#include "storage/files/encoder.h"

/* Borrows the options and the columns. */
winnow_status wn_parquet_writer_create(wn_arena *arena, wn_isa isa, const wn_export_options *options,
                                       wn_export_columns columns, wn_file_encoder **encoder, winnow_error *err);
