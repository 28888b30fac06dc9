/* The tables of the Star Schema Benchmark. */
#include "bench/data/dataset.h"
#include "bench/data/fields.h"

#include <math.h>

typedef enum { SUPPLIER_STREAM = 1, CUSTOMER_STREAM, PART_STREAM, ORDER_STREAM } stream_family;

static char *write_date(const bench_population *population, uint64_t number, char *out) {
    enum { SUNDAY = 1, SATURDAY = 7 };
    static const char *const weekdays[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                           "Thursday", "Friday", "Saturday"};
    static const struct {
        const char *season;
        uint8_t holiday; /* Its day of the month, or 0. */
    } months[] = {{"Winter", 1},  {"Winter", 20}, {"Winter", 0}, {"Spring", 20}, {"Summer", 20},    {"Summer", 0},
                  {"Summer", 20}, {"Summer", 20}, {"Fall", 20},  {"Fall", 20},   {"Christmas", 20}, {"Christmas", 24}};
    const bench_day *day = &population->calendar[number];
    const char *month_name = bench_months.words[day->month - 1];
    out = field_text(out, day->key);
    out = put_number(put_text(put_text(out, month_name), " "), day->day);
    out = field_number(put_text(out, ", "), day->year);
    out = field_text(out, weekdays[day->day_of_week - 1]);
    out = field_text(out, month_name);
    out = field_number(out, day->year);
    out = field_number(out, day->year * 100U + day->month);
    out = field_number(mempcpy(out, month_name, 3), day->year);
    out = field_number(out, day->day_of_week);
    out = field_number(out, day->day);
    out = field_number(out, day->day_of_year);
    out = field_number(out, day->month);
    out = field_number(out, day->day_of_year / 7U + 1);
    out = field_text(out, months[day->month - 1].season);
    out = field_number(out, day->day_of_week == SATURDAY);
    out = field_number(out, number + 1 == BENCH_DAY_COUNT || day[1].day == 1);
    out = field_number(out, day->day == months[day->month - 1].holiday);
    return row_end(field_number(out, day->day_of_week != SUNDAY && day->day_of_week != SATURDAY));
}

/* The key, name, address, city, nation, region and phone of a supplier or a customer. */
static char *fields_party(char *out, bench_random *random, const char *prefix, uint32_t key) {
    const uint32_t nation = bench_random_below(random, bench_nations.count);
    out = field_serial(field_number(out, key), prefix, key);
    out = bench_field_address(out, random, 6, 24);
    out = field_end(bench_put_city(out, nation, bench_random_below(random, 10)));
    out = field_text(out, bench_nations.words[nation]);
    out = field_text(out, bench_regions.words[bench_nation_region(nation)]);
    return bench_field_phone(out, random, nation);
}

static char *write_supplier(const bench_population *population, uint64_t number, char *out) {
    (void)population;
    bench_random random = bench_random_stream(SUPPLIER_STREAM, number);
    return row_end(fields_party(out, &random, "Supplier#", (uint32_t)number + 1));
}

static char *write_customer(const bench_population *population, uint64_t number, char *out) {
    (void)population;
    bench_random random = bench_random_stream(CUSTOMER_STREAM, number);
    out = fields_party(out, &random, "Customer#", (uint32_t)number + 1);
    return row_end(field_text(out, bench_words_pick(&bench_segments, &random)));
}

static char *write_part(const bench_population *population, uint64_t number, char *out) {
    (void)population;
    bench_random random = bench_random_stream(PART_STREAM, number);
    uint32_t colors[3];
    bench_random_distinct(&random, bench_colors.count, BENCH_COUNT(colors), colors);
    const uint32_t maker = bench_random_between(&random, 1, 5);
    const uint32_t category = maker * 10 + bench_random_between(&random, 1, 5);
    out = field_number(out, number + 1);
    out = field_text(put_text(put_text(out, bench_colors.words[colors[0]]), " "), bench_colors.words[colors[1]]);
    out = field_number(put_text(out, "MFGR#"), maker);
    out = field_number(put_text(out, "MFGR#"), category);
    out = field_number(put_number(put_text(out, "MFGR#"), category), bench_random_between(&random, 1, 40));
    out = field_text(out, bench_colors.words[colors[2]]);
    return row_end(bench_fields_part_form(out, &random));
}

static char *write_lineorder(const bench_population *population, uint64_t number, char *out) {
    bench_random random = bench_random_stream(ORDER_STREAM, number);
    const uint32_t customer_key = bench_ordering_customer(&random, population->customer_count);
    const bench_day *ordered = &population->calendar[bench_random_between(&random, 0, BENCH_LAST_ORDER_DAY)];
    const char *priority = bench_words_pick(&bench_priorities, &random);
    const uint32_t line_count = bench_random_between(&random, 1, BENCH_MAX_ORDER_LINES);
    bench_sale sales[BENCH_MAX_ORDER_LINES];
    uint32_t total_cents = 0;
    for (uint32_t line = 0; line < line_count; line++) {
        sales[line] = bench_sale_draw(&random, population->part_count);
        total_cents += sales[line].charged_cents;
    }
    for (uint32_t line = 0; line < line_count; line++) {
        const bench_sale *sale = &sales[line];
        out = field_number(out, bench_order_key(number));
        out = field_number(out, line + 1);
        out = field_number(out, customer_key);
        out = field_number(out, sale->part_key);
        out = field_number(out, bench_random_between(&random, 1, population->supplier_count));
        out = field_text(out, ordered->key);
        out = field_text(out, priority);
        out = field_text(out, "0");
        out = field_number(out, sale->quantity);
        out = field_number(out, sale->extended_cents);
        out = field_number(out, total_cents);
        out = field_number(out, sale->discount_percent);
        out = field_number(out, sale->discounted_cents);
        out = field_number(out, bench_retail_cents(sale->part_key) * 6 / 10);
        out = field_number(out, sale->tax_percent);
        out = field_text(out, ordered[bench_random_between(&random, 30, 90)].key);
        out = row_end(field_text(out, bench_words_pick(&bench_ship_modes, &random)));
    }
    return out;
}

static winnow_status populate(double scale, uint32_t threads, bench_population *population, winnow_error *err) {
    (void)threads, (void)err;
    population->order_count = bench_scaled(scale, 1500000, 1);
    population->customer_count = (uint32_t)bench_scaled(scale, 30000, 1);
    population->supplier_count = (uint32_t)bench_scaled(scale, 2000, 1);
    population->part_count = (uint32_t)bench_scaled(scale < 1 ? scale : floor(1 + log2(scale)), 200000, 1);
    return WINNOW_OK;
}

static const bench_column date_columns[] = {
    {"d_datekey", BENCH_KEY},
    {"d_date", BENCH_TEXT},
    {"d_dayofweek", BENCH_TEXT},
    {"d_month", BENCH_TEXT},
    {"d_year", BENCH_INTEGER},
    {"d_yearmonthnum", BENCH_INTEGER},
    {"d_yearmonth", BENCH_TEXT},
    {"d_daynuminweek", BENCH_INTEGER},
    {"d_daynuminmonth", BENCH_INTEGER},
    {"d_daynuminyear", BENCH_INTEGER},
    {"d_monthnuminyear", BENCH_INTEGER},
    {"d_weeknuminyear", BENCH_INTEGER},
    {"d_sellingseason", BENCH_TEXT},
    {"d_lastdayinweekfl", BENCH_TEXT},
    {"d_lastdayinmonthfl", BENCH_TEXT},
    {"d_holidayfl", BENCH_TEXT},
    {"d_weekdayfl", BENCH_TEXT},
};
static const bench_column supplier_columns[] = {
    {"s_suppkey", BENCH_KEY}, {"s_name", BENCH_TEXT},   {"s_address", BENCH_TEXT}, {"s_city", BENCH_TEXT},
    {"s_nation", BENCH_TEXT}, {"s_region", BENCH_TEXT}, {"s_phone", BENCH_TEXT},
};
static const bench_column customer_columns[] = {
    {"c_custkey", BENCH_KEY}, {"c_name", BENCH_TEXT},   {"c_address", BENCH_TEXT}, {"c_city", BENCH_TEXT},
    {"c_nation", BENCH_TEXT}, {"c_region", BENCH_TEXT}, {"c_phone", BENCH_TEXT},   {"c_mktsegment", BENCH_TEXT},
};
static const bench_column part_columns[] = {
    {"p_partkey", BENCH_KEY},   {"p_name", BENCH_TEXT},    {"p_mfgr", BENCH_TEXT},
    {"p_category", BENCH_TEXT}, {"p_brand1", BENCH_TEXT},  {"p_color", BENCH_TEXT},
    {"p_type", BENCH_TEXT},     {"p_size", BENCH_INTEGER}, {"p_container", BENCH_TEXT},
};
static const bench_column lineorder_columns[] = {
    {"lo_orderkey", BENCH_WIDE_KEY},
    {"lo_linenumber", BENCH_INTEGER},
    {"lo_custkey", BENCH_KEY},
    {"lo_partkey", BENCH_KEY},
    {"lo_suppkey", BENCH_KEY},
    {"lo_orderdate", BENCH_KEY},
    {"lo_orderpriority", BENCH_TEXT},
    {"lo_shippriority", BENCH_TEXT},
    {"lo_quantity", BENCH_INTEGER},
    {"lo_extendedprice", BENCH_INTEGER},
    {"lo_ordertotalprice", BENCH_INTEGER},
    {"lo_discount", BENCH_INTEGER},
    {"lo_revenue", BENCH_INTEGER},
    {"lo_supplycost", BENCH_INTEGER},
    {"lo_tax", BENCH_INTEGER},
    {"lo_commitdate", BENCH_KEY},
    {"lo_shipmode", BENCH_TEXT},
};

static const bench_table tables[] = {
    {"date", date_columns, BENCH_COUNT(date_columns), BENCH_EACH_DAY, write_date},
    {"supplier", supplier_columns, BENCH_COUNT(supplier_columns), BENCH_EACH_SUPPLIER, write_supplier},
    {"customer", customer_columns, BENCH_COUNT(customer_columns), BENCH_EACH_CUSTOMER, write_customer},
    {"part", part_columns, BENCH_COUNT(part_columns), BENCH_EACH_PART, write_part},
    {"lineorder", lineorder_columns, BENCH_COUNT(lineorder_columns), BENCH_EACH_ORDER, write_lineorder, "lo_orderdate"},
};

const bench_dataset bench_ssb_dataset = {tables, BENCH_COUNT(tables), populate};
