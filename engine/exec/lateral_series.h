/* A generate_series whose bounds come from each left row. It expands the rows in their pipeline, as a join would. */
#pragma once

#include "engine/exec/operators.h"

bool wn_is_lateral_series(const wn_plan *apply);
wn_operator wn_produce_lateral_series;
