/* The word lists and shared formulas of the TPC-H specification's clause 4.2. */
#include "bench/data/domains.h"

#include "bench/data/fields.h"
#include "bench/support/status.h"

#include <time.h>

#define WORDS(...) {(const char *const[]){__VA_ARGS__}, BENCH_COUNT(((const char *const[]){__VA_ARGS__}))}

const bench_words bench_regions = WORDS("AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST");
const bench_words bench_nations =
    WORDS("ALGERIA", "ARGENTINA", "BRAZIL", "CANADA", "EGYPT", "ETHIOPIA", "FRANCE", "GERMANY", "INDIA", "INDONESIA",
          "IRAN", "IRAQ", "JAPAN", "JORDAN", "KENYA", "MOROCCO", "MOZAMBIQUE", "PERU", "CHINA", "ROMANIA",
          "SAUDI ARABIA", "VIETNAM", "RUSSIA", "UNITED KINGDOM", "UNITED STATES");
const bench_words bench_segments = WORDS("AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD");
const bench_words bench_priorities = WORDS("1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW");
const bench_words bench_ship_modes = WORDS("REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB");
const bench_words bench_ship_instructions = WORDS("DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN");
const bench_words bench_colors = WORDS(
    "almond", "antique", "aquamarine", "azure", "beige", "bisque", "black", "blanched", "blue", "blush", "brown",
    "burlywood", "burnished", "chartreuse", "chiffon", "chocolate", "coral", "cornflower", "cornsilk", "cream", "cyan",
    "dark", "deep", "dim", "dodger", "drab", "firebrick", "floral", "forest", "frosted", "gainsboro", "ghost",
    "goldenrod", "green", "grey", "honeydew", "hot", "indian", "ivory", "khaki", "lace", "lavender", "lawn", "lemon",
    "light", "lime", "linen", "magenta", "maroon", "medium", "metallic", "midnight", "mint", "misty", "moccasin",
    "navajo", "navy", "olive", "orange", "orchid", "pale", "papaya", "peach", "peru", "pink", "plum", "powder", "puff",
    "purple", "red", "rose", "rosy", "royal", "saddle", "salmon", "sandy", "seashell", "sienna", "sky", "slate",
    "smoke", "snow", "spring", "steel", "tan", "thistle", "tomato", "turquoise", "violet", "wheat", "white", "yellow");
const bench_words bench_type_sizes = WORDS("STANDARD", "SMALL", "MEDIUM", "LARGE", "ECONOMY", "PROMO");
const bench_words bench_type_finishes = WORDS("ANODIZED", "BURNISHED", "PLATED", "POLISHED", "BRUSHED");
const bench_words bench_type_metals = WORDS("TIN", "NICKEL", "BRASS", "STEEL", "COPPER");
const bench_words bench_container_sizes = WORDS("SM", "LG", "MED", "JUMBO", "WRAP");
const bench_words bench_container_kinds = WORDS("CASE", "BOX", "BAG", "JAR", "PKG", "PACK", "CAN", "DRUM");
const bench_words bench_months = WORDS("January", "February", "March", "April", "May", "June", "July", "August",
                                       "September", "October", "November", "December");

uint32_t bench_nation_region(uint32_t nation) {
    static const uint8_t regions[] = {0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2, 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1};
    return regions[nation];
}

void bench_calendar_fill(bench_day calendar[BENCH_DAY_COUNT]) {
    for (int number = 0; number < BENCH_DAY_COUNT; number++) {
        struct tm date = {.tm_year = 1992 - 1900, .tm_mday = 1 + number};
        (void)timegm(&date); /* Carries the days into months and years. */
        bench_day *day = &calendar[number];
        *day = (bench_day){.year = (uint16_t)(date.tm_year + 1900),
                           .day_of_year = (uint16_t)(date.tm_yday + 1),
                           .month = (uint8_t)(date.tm_mon + 1),
                           .day = (uint8_t)date.tm_mday,
                           .day_of_week = (uint8_t)(date.tm_wday + 1)};
        (void)strftime(day->iso, sizeof day->iso, "%F", &date);
        (void)strftime(day->key, sizeof day->key, "%Y%m%d", &date);
    }
}

bench_sale bench_sale_draw(bench_random *random, uint32_t part_count) {
    bench_sale sale;
    sale.part_key = bench_random_between(random, 1, part_count);
    sale.quantity = bench_random_between(random, 1, 50);
    sale.discount_percent = bench_random_between(random, 0, 10);
    sale.tax_percent = bench_random_between(random, 0, 8);
    sale.extended_cents = sale.quantity * bench_retail_cents(sale.part_key);
    sale.discounted_cents = sale.extended_cents * (100 - sale.discount_percent) / 100;
    sale.charged_cents = sale.discounted_cents * (100 + sale.tax_percent) / 100;
    return sale;
}

char *bench_field_address(char *out, bench_random *random, uint32_t min_size, uint32_t max_size) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789, ";
    for (uint32_t left = bench_random_between(random, min_size, max_size); left > 0; left--)
        *out++ = alphabet[bench_random_below(random, sizeof alphabet - 1)];
    return field_end(out);
}

char *bench_field_phone(char *out, bench_random *random, uint32_t nation) {
    out = put_number(out, 10 + nation);
    out = put_number(put_text(out, "-"), bench_random_between(random, 100, 999));
    out = put_number(put_text(out, "-"), bench_random_between(random, 100, 999));
    return field_number(put_text(out, "-"), bench_random_between(random, 1000, 9999));
}

static char *put_word_and_space(char *out, const bench_words *list, bench_random *random) {
    return put_text(put_text(out, bench_words_pick(list, random)), " ");
}

char *bench_fields_part_form(char *out, bench_random *random) {
    out = put_word_and_space(out, &bench_type_sizes, random);
    out = put_word_and_space(out, &bench_type_finishes, random);
    out = field_text(out, bench_words_pick(&bench_type_metals, random));
    out = field_number(out, bench_random_between(random, 1, 50));
    out = put_word_and_space(out, &bench_container_sizes, random);
    return field_text(out, bench_words_pick(&bench_container_kinds, random));
}

char *bench_put_city(char *out, uint32_t nation, uint32_t digit) {
    enum { PREFIX_SIZE = 9 };
    const char *name = bench_nations.words[nation];
    memset(out, ' ', PREFIX_SIZE);
    memcpy(out, name, strnlen(name, PREFIX_SIZE));
    return put_digits(out + PREFIX_SIZE, digit, 1);
}
