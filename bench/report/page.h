/* Writes a report as one HTML page that has no script and loads nothing. */
#pragma once

#include "bench/support/status.h"

#include <cjson/cJSON.h>

/* The chart is an SVG, or empty. */
void bench_page_write(const cJSON *report, const char *chart, buffer *html);
