/* The proleptic Gregorian calendar. Days count from 1970-01-01, and year 0 is 1 BC. */
#pragma once

#include "core/type.h"

#define WN_SECOND INT64_C(1000000) /* In microseconds, as are the next three. */
#define WN_MINUTE (60 * WN_SECOND)
#define WN_HOUR (60 * WN_MINUTE)
#define WN_DAY (24 * WN_HOUR)

enum {
    WN_JULIAN_DAY_OF_EPOCH = 2440588,
    WN_DAYS_PER_MONTH = 30, /* In intervals. */
    WN_DAYS_PER_ERA = 146097,
    WN_MARCH_OF_YEAR_0 = -719468,
};

/* Conversions count from March, which puts the leap day last, and from this many 400-year eras before year 0, which
 * keeps every 32-bit year positive. */
#define WN_ERAS_BEFORE_YEAR_0 (INT64_C(1) << 23)

typedef struct {
    int32_t year, month, day;
} wn_civil_date;

/* All parts have the sign of the duration. */
typedef struct {
    int64_t hour;
    int32_t minute, second, microsecond;
} wn_clock_time;

extern const char *const wn_month_names[12];
extern const char *const wn_weekday_names[7]; /* From Sunday. */

/* For a positive divisor. */
static inline int64_t wn_floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static inline int64_t wn_floor_modulo(int64_t value, int64_t divisor) {
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

/* Both counts start in March of an era's first year. */
static inline uint64_t wn_days_before_month(uint64_t year, uint32_t month) {
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
}

static inline int64_t wn_days_of_civil(wn_civil_date date) {
    const bool is_before_march = date.month <= 2;
    const uint64_t year = (uint64_t)(WN_ERAS_BEFORE_YEAR_0 * 400 + date.year - is_before_march);
    const int64_t first = (int64_t)wn_days_before_month(year, (uint32_t)(date.month + (is_before_march ? 9 : -3)));
    return first + date.day - 1 + WN_MARCH_OF_YEAR_0 - WN_ERAS_BEFORE_YEAR_0 * WN_DAYS_PER_ERA;
}

/* For a day that is counted from March, so many eras before year 0. */
WN_INLINE wn_civil_date wn_civil_since_era(uint64_t days, int64_t eras) {
    const uint64_t quarter_days = 4 * days + 3;
    const int64_t century = (int64_t)(quarter_days / WN_DAYS_PER_ERA) - eras * 4;
    const uint32_t within_century = (uint32_t)(quarter_days % WN_DAYS_PER_ERA) | 3;
    const uint32_t day = within_century % 1461 / 4;
    const uint32_t month = (5 * day + 2) / 153;
    const bool is_before_march = month >= 10;
    return (wn_civil_date){(int32_t)(century * 100 + within_century / 1461 + is_before_march),
                           (int32_t)month + (is_before_march ? -9 : 3), (int32_t)(day - (153 * month + 2) / 5 + 1)};
}

static inline wn_civil_date wn_civil_of_days(int64_t days) {
    return wn_civil_since_era((uint64_t)(days - WN_MARCH_OF_YEAR_0 + WN_ERAS_BEFORE_YEAR_0 * WN_DAYS_PER_ERA),
                              WN_ERAS_BEFORE_YEAR_0);
}

/* The same in 32 bits, for kernels. Months count from January of year 0. Any input is harmless, and the results are
 * right for the near months, which hold every timestamp. */
enum { WN_NEAR_ERAS = 64, WN_FIRST_NEAR_MONTH = -25000 * 12, WN_LAST_NEAR_MONTH = 1000000 * 12 };

WN_INLINE int32_t wn_month_of_day(int32_t day) {
    const uint32_t days = (uint32_t)day + (WN_NEAR_ERAS * WN_DAYS_PER_ERA - WN_MARCH_OF_YEAR_0);
    const wn_civil_date date = wn_civil_since_era(days & UINT32_MAX >> 2, WN_NEAR_ERAS);
    return date.year * 12 + date.month - 1;
}

WN_INLINE int32_t wn_first_day_of_month(int32_t month) {
    const uint32_t months = (uint32_t)month + (WN_NEAR_ERAS * 400 * 12 - 2);
    return (int32_t)((uint32_t)wn_days_before_month(months / 12, months % 12) -
                     (WN_NEAR_ERAS * WN_DAYS_PER_ERA - WN_MARCH_OF_YEAR_0));
}

static inline int32_t wn_days_in_month(int32_t year, int32_t month) {
    if (month != 2) return 30 + ((month + month / 8) & 1);
    return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static inline bool wn_civil_is_valid(wn_civil_date date) {
    return date.month >= 1 && date.month <= 12 && date.day >= 1 && date.day <= wn_days_in_month(date.year, date.month);
}

static inline int64_t wn_first_day_of_year(int32_t year) { return wn_days_of_civil((wn_civil_date){year, 1, 1}); }
static inline int32_t wn_day_of_year(int64_t days) {
    return (int32_t)(days + 1 - wn_first_day_of_year(wn_civil_of_days(days).year));
}

static inline int32_t wn_weekday(int64_t days) { return (int32_t)wn_floor_modulo(days + 4, 7); } /* Sunday is 0. */
static inline int32_t wn_iso_weekday(int64_t days) { return (int32_t)wn_floor_modulo(days + 3, 7) + 1; }

/* A week belongs to the ISO year that holds its Thursday. */
static inline int32_t wn_iso_year(int64_t days) { return wn_civil_of_days(days + 4 - wn_iso_weekday(days)).year; }

static inline int64_t wn_first_day_of_iso_year(int32_t year) {
    const int64_t fourth = wn_first_day_of_year(year) + 3;
    return fourth + 1 - wn_iso_weekday(fourth);
}

static inline int32_t wn_iso_week(int64_t days) {
    return (int32_t)((days - wn_first_day_of_iso_year(wn_iso_year(days))) / 7 + 1);
}

/* Numbers years, centuries and millennia without a 0: -1 is the last before Christ. */
static inline int32_t wn_era_ordinal(int32_t year, int32_t years_each) {
    return year > 0 ? (year + years_each - 1) / years_each : -((years_each - year) / years_each);
}

static inline wn_clock_time wn_clock_time_of(int64_t microseconds) {
    return (wn_clock_time){microseconds / WN_HOUR, (int32_t)(microseconds / WN_MINUTE % 60),
                           (int32_t)(microseconds / WN_SECOND % 60), (int32_t)(microseconds % WN_SECOND)};
}

/* False unless the parts, none negative, are a time from 00:00 to 24:00. A leap second runs into the next minute. */
static inline bool wn_time_of_clock(wn_clock_time clock, int64_t *time) {
    if (clock.hour > 24 || clock.minute > 59 || clock.second > 60) return false;
    *time = clock.hour * WN_HOUR + clock.minute * WN_MINUTE + clock.second * WN_SECOND + clock.microsecond;
    return *time <= WN_DAY;
}

/* These store a value, or fail with 22008 when its type cannot hold it. */
winnow_status wn_date_make(int64_t days, wn_value *value, winnow_error *err);
winnow_status wn_timestamp_make(wn_int128 microseconds, wn_value *value, winnow_error *err);
winnow_status wn_interval_make(wn_int128 months, wn_int128 days, wn_int128 microseconds, wn_interval *interval,
                               winnow_error *err);

/* interval * factor / divisor. Fractions of months run down into days, and those of days into the time. */
winnow_status wn_interval_scale(wn_interval interval, double factor, double divisor, wn_interval *scaled,
                                winnow_error *err);

typedef enum {
    WN_UNIT_MICROSECOND,
    WN_UNIT_MILLISECOND,
    WN_UNIT_SECOND,
    WN_UNIT_MINUTE,
    WN_UNIT_HOUR,
    WN_UNIT_DAY,
    WN_UNIT_WEEK,
    WN_UNIT_MONTH,
    WN_UNIT_QUARTER,
    WN_UNIT_YEAR,
    WN_UNIT_DECADE,
    WN_UNIT_CENTURY,
    WN_UNIT_MILLENNIUM,
    /* The rest can be extracted, but are not lengths of time. */
    WN_UNIT_EPOCH,
    WN_UNIT_JULIAN,
    WN_UNIT_WEEKDAY,
    WN_UNIT_ISO_WEEKDAY,
    WN_UNIT_DAY_OF_YEAR,
    WN_UNIT_ISO_YEAR,
    WN_UNIT_TIMEZONE,
} wn_time_unit;

/* By any of PostgreSQL's spellings, in any case. */
bool wn_time_unit_find(wn_text name, wn_time_unit *unit);
/* For units to WN_UNIT_MILLENNIUM. Exactly one member is not zero. */
wn_interval wn_time_unit_length(wn_time_unit unit);
/* Drops whatever is finer than the unit, which is any length but a week. */
wn_interval wn_interval_truncate(wn_interval interval, wn_time_unit unit);

/* The offset east of UTC, in microseconds, of an abbreviation such as "UTC" or "PST". */
bool wn_zone_find(wn_text name, int64_t *offset);
winnow_status wn_fail_zone(winnow_error *err, wn_text name);
