/* The calendar's names and limits. */
#include "core/values/calendar.h"

#include "core/values/scanner.h"

#include <math.h>

const char *const wn_month_names[12] = {"January", "February", "March",     "April",   "May",      "June",
                                        "July",    "August",   "September", "October", "November", "December"};
const char *const wn_weekday_names[7] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

enum { MOST_SPELLINGS = 6, SIGNIFICANT_LETTERS = 10 };

static const struct {
    const char *spellings[MOST_SPELLINGS];
    wn_interval length;
} units[] = {
    [WN_UNIT_MICROSECOND] = {{"microsecon", "us", "usec", "usecs", "usecond", "useconds"}, {.microseconds = 1}},
    [WN_UNIT_MILLISECOND] = {{"millisecon", "ms", "msec", "msecs", "msecond", "mseconds"}, {.microseconds = 1000}},
    [WN_UNIT_SECOND] = {{"second", "seconds", "s", "sec", "secs"}, {.microseconds = WN_SECOND}},
    [WN_UNIT_MINUTE] = {{"minute", "minutes", "m", "min", "mins"}, {.microseconds = WN_MINUTE}},
    [WN_UNIT_HOUR] = {{"hour", "hours", "h", "hr", "hrs"}, {.microseconds = WN_HOUR}},
    [WN_UNIT_DAY] = {{"day", "days", "d"}, {.days = 1}},
    [WN_UNIT_WEEK] = {{"week", "weeks", "w"}, {.days = 7}},
    [WN_UNIT_MONTH] = {{"month", "months", "mon", "mons"}, {.months = 1}},
    [WN_UNIT_QUARTER] = {{"quarter", "qtr"}, {.months = 3}},
    [WN_UNIT_YEAR] = {{"year", "years", "y", "yr", "yrs"}, {.months = 12}},
    [WN_UNIT_DECADE] = {{"decade", "decades", "dec", "decs"}, {.months = 120}},
    [WN_UNIT_CENTURY] = {{"century", "centuries", "c", "cent"}, {.months = 1200}},
    [WN_UNIT_MILLENNIUM] = {{"millennium", "millennia", "mil", "mils"}, {.months = 12000}},
    [WN_UNIT_EPOCH] = {{"epoch"}},
    [WN_UNIT_JULIAN] = {{"julian", "j", "jd"}},
    [WN_UNIT_WEEKDAY] = {{"dow"}},
    [WN_UNIT_ISO_WEEKDAY] = {{"isodow"}},
    [WN_UNIT_DAY_OF_YEAR] = {{"doy"}},
    [WN_UNIT_ISO_YEAR] = {{"isoyear"}},
    [WN_UNIT_TIMEZONE] = {{"timezone", "timezone_h", "timezone_m"}},
};

static const struct {
    const char *name;
    int32_t minutes_east;
} zones[] = {
    {"utc", 0},     {"z", 0},       {"gmt", 0},     {"ut", 0},     {"uct", 0},    {"zulu", 0},   {"etc/utc", 0},
    {"etc/gmt", 0}, {"wet", 0},     {"bst", 60},    {"cet", 60},   {"cest", 120}, {"eet", 120},  {"eest", 180},
    {"ist", 120},   {"sast", 120},  {"hkt", 480},   {"awst", 480}, {"jst", 540},  {"kst", 540},  {"acst", 570},
    {"aest", 600},  {"aedt", 660},  {"nzst", 720},  {"nzdt", 780}, {"nst", -210}, {"adt", -180}, {"ast", -240},
    {"edt", -240},  {"est", -300},  {"cdt", -300},  {"cst", -360}, {"mdt", -360}, {"mst", -420}, {"pdt", -420},
    {"pst", -480},  {"akdt", -480}, {"akst", -540}, {"hst", -600},
};

winnow_status wn_date_make(int64_t days, wn_value *value, winnow_error *err) {
    value->integer = days;
    return wn_type_holds(WN_TYPE(WINNOW_DATE), days) ? WINNOW_OK
                                                     : wn_fail(err, "22008", WN_NO_POSITION, "date out of range");
}

winnow_status wn_timestamp_make(wn_int128 microseconds, wn_value *value, winnow_error *err) {
    value->integer = microseconds;
    if (wn_type_holds(WN_TYPE(WINNOW_TIMESTAMP), microseconds)) return WINNOW_OK;
    return wn_fail(err, "22008", WN_NO_POSITION, "timestamp out of range");
}

winnow_status wn_interval_make(wn_int128 months, wn_int128 days, wn_int128 microseconds, wn_interval *interval,
                               winnow_error *err) {
    *interval = (wn_interval){(int64_t)microseconds, (int32_t)days, (int32_t)months};
    if (interval->microseconds == microseconds && interval->days == days && interval->months == months)
        return WINNOW_OK;
    return wn_fail(err, "22008", WN_NO_POSITION, "interval out of range");
}

static double to_six_places(double value) { return rint(value * WN_SECOND) / WN_SECOND; }

winnow_status wn_interval_scale(wn_interval interval, double factor, double divisor, wn_interval *scaled,
                                winnow_error *err) {
    const double time = (double)interval.microseconds * factor / divisor;
    if (!interval.months && !interval.days && fabs(time) < 0x1p62) {
        *scaled = (wn_interval){.microseconds = llrint(time)};
        return WINNOW_OK;
    }
    const double seconds_per_day = (double)WN_DAY / WN_SECOND;
    const double months = interval.months * factor / divisor;
    const double days = interval.days * factor / divisor;
    const double more_days = to_six_places((months - trunc(months)) * (double)WN_DAYS_PER_MONTH);
    const double seconds = to_six_places((days - trunc(days) + more_days - trunc(more_days)) * seconds_per_day);
    const double carried_days = trunc(seconds / seconds_per_day);
    const double microseconds = rint(time + (seconds - carried_days * seconds_per_day) * WN_SECOND);
    if (!(fabs(months) + fabs(days) + fabs(microseconds) < 0x1p64))
        return wn_fail(err, "22008", WN_NO_POSITION, "interval out of range");
    return wn_interval_make((wn_int128)months, (wn_int128)(trunc(days) + trunc(more_days) + carried_days),
                            (wn_int128)microseconds, scaled, err);
}

bool wn_time_unit_find(wn_text name, wn_time_unit *unit) {
    name.size = WN_MIN(name.size, (size_t)SIGNIFICANT_LETTERS);
    for (size_t i = 0; i < WN_COUNT_OF(units); i++) {
        for (size_t k = 0; k < MOST_SPELLINGS && units[i].spellings[k]; k++) {
            if (!wn_text_is_word(name, units[i].spellings[k])) continue;
            *unit = (wn_time_unit)i;
            return true;
        }
    }
    return false;
}

wn_interval wn_time_unit_length(wn_time_unit unit) { return units[unit].length; }

wn_interval wn_interval_truncate(wn_interval interval, wn_time_unit unit) {
    const wn_interval length = units[unit].length;
    if (length.months) return (wn_interval){.months = interval.months - interval.months % length.months};
    interval.microseconds -= length.days ? interval.microseconds : interval.microseconds % length.microseconds;
    return interval;
}

bool wn_zone_find(wn_text name, int64_t *offset) {
    for (size_t i = 0; i < WN_COUNT_OF(zones); i++) {
        if (!wn_text_is_word(name, zones[i].name)) continue;
        *offset = zones[i].minutes_east * WN_MINUTE;
        return true;
    }
    return false;
}

winnow_status wn_fail_zone(winnow_error *err, wn_text name) {
    return wn_fail(err, "0A000", WN_NO_POSITION,
                   "time zone \"%.*s\" is not supported: use UTC, an offset, or an abbreviation such as PST",
                   WN_QUOTED(name));
}
