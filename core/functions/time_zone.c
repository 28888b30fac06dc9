/* Reading a time zone given as an argument. */
#include "core/functions/time_zone.h"

#include "core/values/datetime.h"

enum { LARGEST_POSIX_HOUR = 167 };

/* Any name, then hours west of UTC. */
static bool read_posix_offset(wn_text name, int64_t *offset) {
    wn_scanner scanner = wn_scanner_of(name);
    wn_scan_while(&scanner, wn_is_letter);
    const bool is_east = wn_scan_sign(&scanner);
    if (!wn_is_digit(wn_scan_peek(&scanner, 0))) return false;
    wn_clock_time clock;
    wn_scan_clock_time(&scanner, &clock);
    if (!wn_scan_done(&scanner) || clock.hour > LARGEST_POSIX_HOUR || clock.minute > 59 || clock.second > 59)
        return false;
    *offset = (is_east ? 1 : -1) * ((clock.hour * 60 + clock.minute) * 60 + clock.second) * WN_SECOND;
    return true;
}

winnow_status wn_zone_argument(wn_call *call, wn_type type, wn_value zone, int64_t *offset) {
    if (type.id == WINNOW_INTERVAL) {
        *offset = zone.interval.microseconds - zone.interval.microseconds % WN_SECOND;
        if (!zone.interval.months && !zone.interval.days) return WINNOW_OK;
        return wn_call_fail(call, "22023", "an interval time zone must not include months or days");
    }
    if (wn_zone_find(zone.text, offset) || read_posix_offset(zone.text, offset)) return WINNOW_OK;
    return wn_fail_zone(call->err, zone.text);
}
