/* Variance, covariance, correlation and linear regression.
 * States hold sums of squared deviations from the mean (Youngs and Cramer), which do not cancel as raw squares do.
 * A NaN or infinite input makes them NaN, so an infinite one can only be an overflow. */
#include "core/aggregates/families.h"

#include <math.h>

typedef enum {
    VAR_POP,
    VAR_SAMP,
    STDDEV_POP,
    STDDEV_SAMP,
    COVAR_POP,
    COVAR_SAMP,
    CORR,
    REGR_COUNT,
    REGR_AVGX,
    REGR_AVGY,
    REGR_SXX,
    REGR_SYY,
    REGR_SXY,
    REGR_SLOPE,
    REGR_INTERCEPT,
    REGR_R2,
} statistic;

typedef struct {
    double sum, squares;
} moments;

/* The functions of one argument leave y and the products at zero. */
typedef struct {
    double count;
    moments x, y;
    double products;
} statistics_state;

static bool resolve_doubles(wn_type *types, uint32_t count, wn_type *result) {
    for (uint32_t i = 0; i < count; i++) {
        if (!wn_type_is_numeric(types[i])) return false;
    }
    for (uint32_t i = 0; i < count; i++) types[i] = WN_TYPE(WINNOW_DOUBLE);
    *result = WN_TYPE(WINNOW_DOUBLE);
    return true;
}

static bool resolve_single(wn_type *types, uint32_t count, wn_type *result) {
    return count == 1 && resolve_doubles(types, count, result);
}

static bool resolve_pair(wn_type *types, uint32_t count, wn_type *result) {
    return count == 2 && resolve_doubles(types, count, result);
}

static bool resolve_pair_count(wn_type *types, uint32_t count, wn_type *result) {
    if (!resolve_pair(types, count, result)) return false;
    *result = WN_TYPE(WINNOW_BIGINT);
    return true;
}

/* Adds the sum of other rows, and the squares that they bring. False on overflow. */
static bool moments_add(moments *kept, double sum, double squares) {
    const bool finite = isfinite(kept->sum) && isfinite(sum);
    kept->sum += sum;
    kept->squares = finite ? kept->squares + squares : NAN;
    return !finite || (isfinite(kept->sum) && !isinf(kept->squares));
}

static winnow_status statistics_add(const wn_aggregate_call *call, statistics_state *kept, statistics_state added) {
    kept->count += added.count;
    if (!moments_add(&kept->x, added.x.sum, added.x.squares) || !moments_add(&kept->y, added.y.sum, added.y.squares)) {
        return wn_fail(call->err, "22003", WN_NO_POSITION, "value out of range: overflow");
    }
    kept->products = isnan(kept->x.squares + kept->y.squares) ? NAN : kept->products + added.products;
    return WINNOW_OK;
}

/* What one more row brings. SQL puts the dependent variable, y, first. */
static inline statistics_state increment(statistics_state kept, const wn_datum *row, bool has_y) {
    const double x = row[has_y].value.real;
    const double y = row[0].value.real;
    const double count = kept.count + 1;
    const double dx = x * count - (kept.x.sum + x);
    const double dy = y * count - (kept.y.sum + y);
    const double weight = kept.count > 0 ? 1 / (count * kept.count) : 0;
    if (!has_y) return (statistics_state){1, {x, dx * dx * weight}};
    return (statistics_state){1, {x, dx * dx * weight}, {y, dy * dy * weight}, dx * dy * weight};
}

static inline moments moments_plus(moments a, moments b) { return (moments){a.sum + b.sum, a.squares + b.squares}; }

/* Inlined for one argument and for two. A state that takes all the rows stays in registers. */
WN_INLINE winnow_status add_rows(const wn_aggregate_call *call, void *const *states, const wn_datum *rows,
                                 size_t row_count, bool has_y) {
    size_t shared = 1;
    while (shared < row_count && states[shared] == states[0]) shared++;
    const size_t step = shared == row_count ? row_count : 1;
    for (size_t n = 0; n < row_count;) {
        statistics_state *stored = states[n];
        statistics_state kept = *stored;
        for (const size_t end = n + step; n < end; n++) {
            const wn_datum *row = rows + n * (1 + has_y);
            if (row[0].is_null || row[has_y].is_null) continue;
            const statistics_state added = increment(kept, row, has_y);
            const moments x = moments_plus(kept.x, added.x);
            const moments y = has_y ? moments_plus(kept.y, added.y) : kept.y;
            if (isfinite(x.squares + y.squares)) { /* Then so are the sums. */
                kept = (statistics_state){kept.count + 1, x, y, has_y ? kept.products + added.products : kept.products};
                continue;
            }
            *stored = kept;
            WN_TRY(statistics_add(call, stored, added));
            kept = *stored;
        }
        *stored = kept;
    }
    return WINNOW_OK;
}

static winnow_status statistics_update(const wn_aggregate_call *call, void *const *states, const wn_datum *rows,
                                       size_t row_count) {
    return call->argument_count == 2 ? add_rows(call, states, rows, row_count, true)
                                     : add_rows(call, states, rows, row_count, false);
}

static winnow_status statistics_merge(const wn_aggregate_call *call, void *state, const void *other) {
    statistics_state *kept = state;
    statistics_state added = *(const statistics_state *)other;
    if (kept->count > 0 && added.count > 0) {
        const double dx = kept->x.sum / kept->count - added.x.sum / added.count;
        const double dy = kept->y.sum / kept->count - added.y.sum / added.count;
        const double weight = kept->count * added.count / (kept->count + added.count);
        added.x.squares += dx * dx * weight;
        added.y.squares += dy * dy * weight;
        added.products += dx * dy * weight;
    }
    return statistics_add(call, kept, added);
}

static wn_datum real_if(bool defined, double value) { return (wn_datum){.value.real = value, .is_null = !defined}; }

static wn_datum compute(statistic which, const statistics_state *state) {
    const double n = state->count;
    const double xx = state->x.squares;
    const double yy = state->y.squares;
    const double xy = state->products;
    switch (which) {
    case VAR_POP: return real_if(n > 0, xx / n);
    case VAR_SAMP: return real_if(n > 1, xx / (n - 1));
    case STDDEV_POP: return real_if(n > 0, sqrt(xx / n));
    case STDDEV_SAMP: return real_if(n > 1, sqrt(xx / (n - 1)));
    case COVAR_POP: return real_if(n > 0, xy / n);
    case COVAR_SAMP: return real_if(n > 1, xy / (n - 1));
    case CORR: return real_if(xx != 0 && yy != 0, xy / (isnormal(xx * yy) ? sqrt(xx * yy) : sqrt(xx) * sqrt(yy)));
    case REGR_COUNT: return (wn_datum){.value.integer = (int64_t)n};
    case REGR_AVGX: return real_if(n > 0, state->x.sum / n);
    case REGR_AVGY: return real_if(n > 0, state->y.sum / n);
    case REGR_SXX: return real_if(n > 0, xx);
    case REGR_SYY: return real_if(n > 0, yy);
    case REGR_SXY: return real_if(n > 0, xy);
    case REGR_SLOPE: return real_if(xx != 0, xy / xx);
    case REGR_INTERCEPT: return real_if(xx != 0, (state->y.sum - state->x.sum * xy / xx) / n);
    case REGR_R2: return real_if(xx != 0, yy == 0 ? 1 : xy * xy / (xx * yy));
    }
    WN_UNREACHABLE();
}

static winnow_status statistics_finish(const wn_aggregate_call *call, void *state, wn_datum *result) {
    *result = compute(call->function->variant, state);
    return WINNOW_OK;
}

#define STATISTIC(name, resolver, which) \
    {name, .resolve = (resolver), WN_AGGREGATE_STEPS(statistics), .variant = (which)}

static const wn_aggregate_function functions[] = {
    STATISTIC("var_pop", resolve_single, VAR_POP),
    STATISTIC("var_samp", resolve_single, VAR_SAMP),
    STATISTIC("variance", resolve_single, VAR_SAMP),
    STATISTIC("stddev_pop", resolve_single, STDDEV_POP),
    STATISTIC("stddev_samp", resolve_single, STDDEV_SAMP),
    STATISTIC("stddev", resolve_single, STDDEV_SAMP),
    STATISTIC("covar_pop", resolve_pair, COVAR_POP),
    STATISTIC("covar_samp", resolve_pair, COVAR_SAMP),
    STATISTIC("corr", resolve_pair, CORR),
    STATISTIC("regr_count", resolve_pair_count, REGR_COUNT),
    STATISTIC("regr_avgx", resolve_pair, REGR_AVGX),
    STATISTIC("regr_avgy", resolve_pair, REGR_AVGY),
    STATISTIC("regr_sxx", resolve_pair, REGR_SXX),
    STATISTIC("regr_syy", resolve_pair, REGR_SYY),
    STATISTIC("regr_sxy", resolve_pair, REGR_SXY),
    STATISTIC("regr_slope", resolve_pair, REGR_SLOPE),
    STATISTIC("regr_intercept", resolve_pair, REGR_INTERCEPT),
    STATISTIC("regr_r2", resolve_pair, REGR_R2),
};

const wn_aggregate_family wn_statistics_aggregates = {functions, WN_COUNT_OF(functions)};
