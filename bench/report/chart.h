/* Draws a report's speedups, or else its times, as an SVG: a panel for each sheet that has any, and a bar for each. */
#pragma once

#include "bench/support/status.h"

#include <cjson/cJSON.h>

/* Adds nothing when there are neither. */
void bench_chart_draw(const cJSON *report, buffer *svg);
