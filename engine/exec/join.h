/* Probing a join's right side. */
#pragma once

#include "engine/exec/join_build.h"
#include "engine/exec/join_probe.h"
#include "engine/exec/pipeline.h"

/* Takes the pipeline of the left rows and a build that is in memory, and gives the pipeline of the join's rows. */
winnow_status wn_join_probe(wn_executor *executor, wn_join_build *build, wn_pipeline **pipeline);

/* For operators that find the partners in their own way, and have no right rows to give unmatched nor a mark test. */
wn_expansion_kind wn_join_expansion(wn_join_kind kind);
/* Drops or marks the rows, as the join's kind asks. */
void wn_join_keep_rows(wn_pipeline *pipeline, const wn_plan *node, const wn_join *join, wn_register matched);
