/* Most queries boil a large result down to a few numbers that depend on all of it, so that comparing costs little. */
#include "bench/features/features.h"

static const bench_words words = {
    (const char *const[]){"amber", "brook", "cedar", "ember", "fjord", "grove", "heath", "islet", "knoll", "marsh"},
    10};

/* Every query has the same kinds of argument, none of which changes the work by much. */
static void draw(bench_arguments *arguments) {
    bench_argument_number(arguments, 2, 19);
    bench_argument_number(arguments, 0, 899);
    bench_argument_word(arguments, &words);
    bench_argument_word(arguments, &words);
    bench_argument_number(arguments, 2016, 2023);
}

// clang-format off
#define QUERY(name, sql, ...) {name, sql, {"7", "420", "cedar", "marsh", "2019"}, draw, __VA_ARGS__}

#define MOST_FACTS "facts WHERE amount >= $1"
#define TENTH "BETWEEN $2 AND $2 + 99"
#define GROUPS(keys) "SELECT count(*), sum(n * n), max(total) FROM (SELECT count(*) AS n, sum(amount) AS total FROM " \
                     MOST_FACTS " GROUP BY " keys ") g"
/* Without a LIMIT, every row must be sorted. */
#define LAST_ROWS(columns, order) "SELECT " columns " FROM facts ORDER BY " order " OFFSET {2000000} - least($1, {2000000})"
#define WINDOW(call) "SELECT count(w), sum(w * (id % 10)) FROM (SELECT id, " call " AS w FROM " MOST_FACTS ") s"
#define SET(column, operation) "SELECT count(*), min(k), max(k) FROM (SELECT " column " AS k FROM facts WHERE shop < 500 + $1 " \
                               operation " SELECT " column " FROM facts WHERE amount < 500 + $1) s"
#define MATCHES(condition) "SELECT count(*), sum(amount) FROM facts WHERE " condition
#define TEXTS(expression) "SELECT sum(length(t)), min(t), max(t) FROM (SELECT " expression " AS t FROM " MOST_FACTS ") s"
#define TEN_SUMS(tens) "sum(c" #tens "0), sum(c" #tens "1), sum(c" #tens "2), sum(c" #tens "3), sum(c" #tens "4), " \
                       "sum(c" #tens "5), sum(c" #tens "6), sum(c" #tens "7), sum(c" #tens "8), sum(c" #tens "9), "
#define ALL_ORDERED .order_columns = UINT32_MAX

#define TOTALS "SELECT count(*), sum(id), sum(amount), sum(price), max(day), min(word), max(item_code) FROM "
#define CHANGE(name, sql) QUERY(name, sql, .change = {TOTALS "changed", "CREATE OR REPLACE TABLE changed AS SELECT * FROM source"})
#define IMPORT(name, sql) \
    QUERY(name, sql, .change = {TOTALS "changed", "CREATE OR REPLACE TABLE changed AS SELECT * FROM source LIMIT 0", TOTALS "source"})
#define EXPORT(name, file, options) QUERY(name, "COPY source TO '@/" file "' " options, .change = { \
    "SELECT count(*), sum(id), sum(amount), sum(price::decimal(12,2)), max(day), min(word), max(item_code) FROM '@/" file "'", NULL, TOTALS "source", file})

static const bench_query queries[] = {
    QUERY("group/none", "SELECT count(*), sum(price), avg(amount), min(day), max(uniq) FROM " MOST_FACTS),
    QUERY("group/4", "SELECT few, count(*), sum(price), avg(amount), max(day) FROM " MOST_FACTS " GROUP BY few"),
    QUERY("group/1000", "SELECT shop, count(*), sum(price), min(uniq) FROM " MOST_FACTS " GROUP BY shop"),
    QUERY("group/sparse", GROUPS("item_key")),
    QUERY("group/many", GROUPS("many")),
    QUERY("group/all", GROUPS("uniq")),
    QUERY("group/text-16", "SELECT word, count(*), sum(price) FROM " MOST_FACTS " GROUP BY word"),
    QUERY("group/text-many", GROUPS("item_code")),
    QUERY("group/text-all", GROUPS("login")),
    QUERY("group/composite", GROUPS("few, word, shop")),
    QUERY("group/composite-all", GROUPS("item_code, day")),
    QUERY("group/rollup", GROUPS("ROLLUP (few, word, shop)")),
    QUERY("group/median", "SELECT few, percentile_cont(0.5) WITHIN GROUP (ORDER BY x) FROM " MOST_FACTS " GROUP BY few"),

    QUERY("distinct/integer", "SELECT count(DISTINCT item_key) FROM " MOST_FACTS),
    QUERY("distinct/text", "SELECT count(DISTINCT digits) FROM " MOST_FACTS),
    QUERY("distinct/grouped", "SELECT word, count(DISTINCT many), count(DISTINCT day) FROM " MOST_FACTS " GROUP BY word"),

    QUERY("sort/integer", LAST_ROWS("uniq, amount", "uniq"), ALL_ORDERED),
    QUERY("sort/double", LAST_ROWS("x", "x DESC"), ALL_ORDERED),
    QUERY("sort/text", LAST_ROWS("login, amount", "login"), ALL_ORDERED),
    QUERY("sort/composite", LAST_ROWS("word, day, price, id", "word, day DESC, price, id"), ALL_ORDERED),
    QUERY("top/10", "SELECT price, id, note FROM " MOST_FACTS " ORDER BY price DESC, id LIMIT 10", ALL_ORDERED),
    QUERY("top/text", "SELECT note, id FROM " MOST_FACTS " ORDER BY note, id LIMIT 100", ALL_ORDERED),
    QUERY("top/many", "SELECT uniq, day FROM " MOST_FACTS " ORDER BY uniq DESC LIMIT {20000}", ALL_ORDERED),

    QUERY("window/rank", WINDOW("rank() OVER (PARTITION BY shop ORDER BY price)")),
    QUERY("window/running", WINDOW("sum(amount) OVER (ORDER BY id)")),
    QUERY("window/moving", WINDOW("max(amount) OVER (PARTITION BY word ORDER BY id ROWS BETWEEN $1 PRECEDING AND CURRENT ROW)")),
    QUERY("window/lag", WINDOW("lag(amount) OVER (PARTITION BY item_key ORDER BY id)")),
    QUERY("window/partition", WINDOW("sum(amount) OVER (PARTITION BY shop)")),
    QUERY("window/top-3", "SELECT count(*), sum(id) FROM (SELECT id, row_number() OVER (PARTITION BY shop ORDER BY uniq) AS place "
          "FROM " MOST_FACTS ") s WHERE place <= 3"),

    QUERY("set/union", SET("item_key", "UNION")),
    QUERY("set/intersect", SET("item_code", "INTERSECT")),
    QUERY("set/except", SET("uniq", "EXCEPT")),
    QUERY("set/except-all", SET("shop", "EXCEPT ALL")),

    QUERY("join/dense", "SELECT kind, sum(amount * weight) FROM facts JOIN items USING (item) WHERE amount >= $1 GROUP BY kind"),
    QUERY("join/large", "SELECT count(*), sum(a.amount - b.shop) FROM facts a JOIN facts b USING (uniq) WHERE a.amount >= $1"),
    QUERY("join/left", "SELECT count(*), count(kind), sum(weight) FROM facts LEFT JOIN items USING (item_key) WHERE amount >= $1"),
    QUERY("join/full", "SELECT count(*), count(id), count(kind) FROM (SELECT * FROM facts WHERE amount " TENTH ") f "
          "FULL JOIN items USING (item_key)"),
    QUERY("join/many-to-many", "SELECT count(*), sum(amount * tag) FROM facts JOIN tags USING (item_key) WHERE amount >= $1"),
    QUERY("join/text", "SELECT count(*), sum(amount * weight) FROM facts JOIN items USING (item_code) WHERE amount >= $1"),
    QUERY("join/composite", "SELECT count(*), sum(weight) FROM facts JOIN items USING (item_key, shop) WHERE amount >= $1"),
    QUERY("join/range", "SELECT count(*), sum(band) FROM facts JOIN bands ON many BETWEEN low AND high WHERE amount " TENTH),
    QUERY("join/less-than", "SELECT count(*), sum(band) FROM facts JOIN bands ON many < low WHERE amount BETWEEN $2 AND $2 + 9"),
    QUERY("join/anti", MATCHES("NOT EXISTS (SELECT 1 FROM tags WHERE tags.item_key = facts.item_key AND tag >= $1)")),
    QUERY("join/correlated", MATCHES("amount > (SELECT avg(amount) + $1 FROM facts f WHERE f.shop = facts.shop)")),

    QUERY("subquery/rank", "SELECT sum((SELECT count(*) FROM bands WHERE low <= many)) FROM facts WHERE amount " TENTH),
    QUERY("subquery/nearest", "SELECT sum((SELECT band FROM bands WHERE low <= many ORDER BY low DESC, band LIMIT 1)) FROM facts "
          "WHERE amount BETWEEN $2 AND $2 + 9"),
    QUERY("subquery/all", MATCHES("amount + $1 > ALL (SELECT weight FROM items WHERE items.shop = facts.shop)")),
    QUERY("subquery/not-in", MATCHES("rare NOT IN (SELECT item FROM items WHERE items.shop = facts.shop AND weight >= $1)")),
    QUERY("subquery/unpivot", "SELECT name, sum(v) FROM facts, LATERAL (VALUES ('few', few), ('shop', shop), ('rare', rare)) u(name, v) "
          "WHERE amount " TENTH " GROUP BY name"),
    QUERY("subquery/series", "SELECT count(*), sum(n * shop) FROM facts, LATERAL generate_series(few, $1) s(n) WHERE amount " TENTH),

    QUERY("like/prefix", MATCHES("note LIKE '$3%'")),
    QUERY("like/contains", MATCHES("note LIKE '%$3%$2%'")),
    QUERY("like/any-case", MATCHES("note ILIKE '%$4 NO. $1_%'")),
    QUERY("regexp/match", MATCHES("note SIMILAR TO '[a-z]+ ($3|$4) no[.] [0-9]*$1 [a-z ]+'")),
    QUERY("regexp/replace", "SELECT sum(length(t)), max(t) FROM (SELECT regexp_replace(note, '[0-9]+ ([a-z]+)', '\\1') AS t "
          "FROM facts WHERE amount " TENTH ") s"),

    QUERY("text/case", TEXTS("upper(note)")),
    QUERY("text/substring", TEXTS("substr(note, $1, 12)")),
    QUERY("text/concatenate", TEXTS("word || '/' || login")),
    QUERY("text/replace", TEXTS("replace(note, '$3', 'a $4')")),
    QUERY("text/split", TEXTS("split_part(note, ' ', 4)")),
    QUERY("text/position", "SELECT sum(strpos(note, '$3')), sum(length(login)) FROM facts"),

    QUERY("date/extract", "SELECT extract(year FROM day)::integer, extract(dow FROM day)::integer, count(*) FROM " MOST_FACTS " GROUP BY 1, 2"),
    QUERY("date/truncate", "SELECT date_trunc('month', moment)::date, sum(price) FROM " MOST_FACTS " GROUP BY 1"),
    QUERY("date/arithmetic", MATCHES("moment + interval '$1 months' < day + interval '$2 days' AND day < date '$5-07-01' + 1000")),

    QUERY("cast/from-text", "SELECT sum(digits::integer), sum(digits::double precision) FROM " MOST_FACTS),
    QUERY("cast/to-text", TEXTS("uniq::text || price::text")),
    QUERY("cast/dates", "SELECT max(moment::text), count(DISTINCT moment::date) FROM " MOST_FACTS),
    QUERY("cast/numbers", "SELECT sum(price::double precision), sum(price::bigint), sum(many::decimal(18,3)) FROM " MOST_FACTS),

    QUERY("float/arithmetic", "SELECT sum(x * y + $1), avg(x / (y + 1)), max(x - y) FROM facts WHERE x > $1"),
    QUERY("float/functions", "SELECT sum(sqrt(x) + ln(y + $1)), sum(exp(-x / 500)), sum(floor(y)) FROM facts"),
    QUERY("float/statistics", "SELECT few, stddev_samp(x), var_pop(y), corr(x, x + y) FROM " MOST_FACTS " GROUP BY few"),

    QUERY("null/aggregate", "SELECT count(rare), sum(rare), sum(coalesce(rare, $1)), max(rare_word) FROM facts"),
    QUERY("null/group", GROUPS("rare, rare_word")),
    QUERY("null/join", "SELECT count(*), sum(weight) FROM facts LEFT JOIN items ON rare = items.item WHERE amount >= $1"),
    QUERY("null/not-in", "SELECT count(*) FROM items WHERE item NOT IN (SELECT rare FROM " MOST_FACTS " AND rare IS NOT NULL)"),
    QUERY("skew/group", GROUPS("skewed")),
    QUERY("skew/join", "SELECT count(*), sum(amount * weight) FROM facts JOIN items ON skewed = items.item WHERE amount >= $1"),
    QUERY("skew/window", WINDOW("row_number() OVER (PARTITION BY skewed ORDER BY uniq)")),

    QUERY("wide/sums", "SELECT " TEN_SUMS(1) TEN_SUMS(2) TEN_SUMS(3) TEN_SUMS(4) TEN_SUMS(5) TEN_SUMS(6) TEN_SUMS(7) TEN_SUMS(8)
          "count(*) FROM wide WHERE c10 >= $1"),
    QUERY("wide/filter", "SELECT * FROM wide WHERE c12 = $2"),
    QUERY("wide/top", "SELECT * FROM wide WHERE c10 >= $1 ORDER BY c69 DESC, id LIMIT 100", ALL_ORDERED),
    QUERY("fetch/rows", "SELECT id, price, x, day, word, note FROM facts WHERE amount BETWEEN $2 AND $2 + 9"),

    QUERY("function/sql", "SELECT sum(net(price, few + $1)) FROM facts"),
    QUERY("function/branches", "SELECT grade(amount + $1), count(*) FROM facts GROUP BY 1"),
    QUERY("function/handler", "SELECT sum(number_or(coalesce(rare_word, digits), $1)) FROM facts"),

    CHANGE("update/few", "UPDATE changed SET amount = amount + $1 WHERE id BETWEEN $2 AND $2 + 9"),
    CHANGE("update/tenth", "UPDATE changed SET price = price + $1, word = 'a $3' WHERE shop " TENTH),
    CHANGE("update/all", "UPDATE changed SET amount = amount + $1"),
    CHANGE("delete/tenth", "DELETE FROM changed WHERE shop " TENTH),
    CHANGE("delete/join", "DELETE FROM changed WHERE item_code IN (SELECT item_code FROM source WHERE shop " TENTH ")"),
    IMPORT("import/csv", "COPY changed FROM '@/source.csv' (FORMAT csv, HEADER true)"),
    IMPORT("import/parquet", "INSERT INTO changed SELECT * FROM '@/source.parquet'"),
    EXPORT("export/csv", "written.csv", "(FORMAT csv, HEADER true)"),
    EXPORT("export/parquet", "written.parquet", "(FORMAT parquet)"),
};
// clang-format on

const bench_query_list bench_feature_queries = {queries, BENCH_COUNT(queries)};
