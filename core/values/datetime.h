/* Dates, times, timestamps and intervals to and from text, under DateStyle "ISO, MDY" in UTC.
 * Each *_write function returns the end of what it wrote, at most WN_VALUE_TEXT_BYTES on. */
#pragma once

#include "core/values/calendar.h"
#include "core/values/scanner.h"

/* For date, time, timestamp and timestamptz. */
winnow_status wn_datetime_parse(winnow_type_id type, wn_text text, wn_value *value, winnow_error *err);
char *wn_datetime_write(char *out, int64_t value, winnow_type_id type);
char *wn_interval_write(char *out, wn_interval interval);

/* Reads H:M, H:M:S or M:S.F, where the seconds may have a fraction. No part is checked against its range. */
bool wn_scan_clock_time(wn_scanner *scanner, wn_clock_time *clock);

/* Microseconds east of UTC. The text is all that was being read, for the error. */
winnow_status wn_zone_offset_of(wn_clock_time clock, bool is_west, wn_text text, int64_t *offset, winnow_error *err);

#define wn_fail_datetime_field(err, text) \
    wn_fail(err, "22008", WN_NO_POSITION, "date/time field value out of range: \"%.*s\"", WN_QUOTED(text))
