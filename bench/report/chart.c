/* Panels share one logarithmic axis and lie two abreast. Speedups start at 1x, so a slowdown points left. */
#include "bench/report/chart.h"

#include "bench/report/report.h"
#include "bench/report/svg.h"

#include <math.h>

enum { PANELS_ABREAST = 2, MOST_TICKS = 8 };

static const double margin = 12, all_plots_width = 600, value_width = 44, bar_height = 10, row_gap = 6,
                    line_height = 16;
static const char *const colours[] = {"#1f66b3", "#e08a1e", "#2f9e77", "#b35fa0", "#7a7a7a", "#6db3e8"};

typedef struct {
    buffer drawing;
    bench_axis axis;
    bench_figure_kind kind;
    double origin; /* The value at which bars start. */
    double label_width, plot_width;
} chart;

typedef struct {
    const cJSON *columns[BENCH_MAX_COLUMNS];
    size_t count;
} series;

static series series_of(const chart *self, const cJSON *sheet) {
    series found = {0};
    const cJSON *column;
    cJSON_ArrayForEach(column, cJSON_GetObjectItem(sheet, "columns")) {
        if (bench_column_kind_of(column) == self->kind) found.columns[found.count++] = column;
    }
    return found;
}

/* Sets the axis and the widths. False when there is nothing of the kind to draw. */
static bool fit(const cJSON *sheets, bench_figure_kind kind, chart *self) {
    double low = INFINITY, high = 0;
    uint32_t panel_count = 0;
    self->kind = kind;
    self->label_width = bench_svg_text_width("geometric mean ");
    const cJSON *sheet, *row;
    cJSON_ArrayForEach(sheet, sheets) {
        const series shown = series_of(self, sheet);
        panel_count += shown.count > 0;
        cJSON_ArrayForEach(row, cJSON_GetObjectItem(sheet, "rows")) {
            for (size_t i = 0; i < shown.count; i++) {
                const double value = bench_figure_of(row, shown.columns[i]);
                self->label_width = fmax(self->label_width, bench_svg_text_width(bench_json_text(row, "name")));
                if (!(value > 0)) continue;
                low = fmin(low, value), high = fmax(high, value);
            }
        }
    }
    if (high == 0) return false;
    const bool has_speedups = kind == BENCH_SPEEDUP;
    self->axis = has_speedups ? bench_axis_covering(fmin(low, 1), fmax(high, 2)) : bench_axis_covering(low / 2, high);
    self->origin = has_speedups ? 1 : exp2(self->axis.lowest);
    self->plot_width = all_plots_width / fmin(panel_count, PANELS_ABREAST);
    return true;
}

static double place_of(const chart *self, double value) {
    return self->label_width + margin + self->plot_width * bench_axis_position(self->axis, value);
}

static void stroke_of(size_t index, buffer *stroke) {
    buffer_format(stroke, "stroke='%s' stroke-width='%g'", colours[index % BENCH_COUNT(colours)], bar_height - 1);
}

/* Gives the top of the next row. */
static double draw_row(const chart *self, const series *shown, const cJSON *row, bool is_bold, double top,
                       buffer *bars) {
    const double height = bar_height * (double)shown->count, start = place_of(self, self->origin),
                 middle = top + height / 2 + 4;
    bench_svg_label(bars, self->label_width, middle, is_bold ? BENCH_SVG_END " font-weight='bold'" : BENCH_SVG_END,
                    bench_json_text(row, "name"));
    if (bench_json_text(row, "error"))
        bench_svg_label(bars, start + 4, middle, BENCH_SVG_START " fill='#b3261e'", "failed");
    for (size_t i = 0; i < shown->count; i++) {
        const double value = bench_figure_of(row, shown->columns[i]), y = top + bar_height * ((double)i + 0.5);
        if (!(value > 0)) continue;
        BENCH_LOCAL_BUFFER(stroke);
        BENCH_LOCAL_BUFFER(label);
        stroke_of(i, &stroke);
        bench_figure_format(row, shown->columns[i], &label);
        buffer_format(bars, "<path d='M%.1f %.1fH%.1f' %s/>", start, y, place_of(self, value), stroke.data);
        bench_svg_label(bars, fmax(start, place_of(self, value)) + 4, y + 3,
                        value < self->origin ? BENCH_SVG_START " font-size='9' fill='#b3261e'"
                                             : BENCH_SVG_START " font-size='9'",
                        label.data);
    }
    return top + height + row_gap;
}

static void draw_grid(chart *self, double top, double bottom) {
    const int step = (self->axis.highest - self->axis.lowest) / MOST_TICKS + 1;
    for (int power = self->axis.lowest; power <= self->axis.highest; power++) {
        if (power % step) continue;
        BENCH_LOCAL_BUFFER(label);
        if (self->kind == BENCH_TIME) buffer_format(&label, power < 0 ? "%.2g ms" : "%.0f ms", exp2(power));
        else buffer_format(&label, power < 0 ? "1/%.0f" : "%.0fx", exp2(fabs((double)power)));
        const double x = place_of(self, exp2(power));
        buffer_format(&self->drawing, "<path d='M%.1f %.1fV%.1f' %s/>", x, top, bottom,
                      exp2(power) != self->origin ? BENCH_SVG_GRID : "stroke='#444'");
        bench_svg_label(&self->drawing, x, top - 4, "fill='#555'", label.data);
    }
}

/* Gives its height. */
static double draw_panel(chart *self, const cJSON *sheet, const series *shown, double width) {
    bench_svg_label(&self->drawing, 0, line_height, BENCH_SVG_START " font-weight='bold'",
                    bench_json_text(sheet, "title"));
    double x = 0, y = 2.25 * line_height;
    for (size_t i = 0; i < shown->count; i++) {
        const char *name = bench_json_text(shown->columns[i], "key");
        BENCH_LOCAL_BUFFER(stroke);
        stroke_of(i, &stroke);
        if (x > 0 && x + value_width + bench_svg_text_width(name) > width) x = 0, y += line_height;
        x = bench_svg_legend(&self->drawing, x, y, stroke.data, name);
    }
    const double top = y + 1.75 * line_height;
    BENCH_LOCAL_BUFFER(bars);
    const cJSON *row;
    y = top + row_gap;
    cJSON_ArrayForEach(row, cJSON_GetObjectItem(sheet, "rows")) y = draw_row(self, shown, row, false, y, &bars);
    const cJSON *mean = cJSON_GetArrayItem(cJSON_GetObjectItem(sheet, "summary"), 0);
    if (mean) y = draw_row(self, shown, mean, true, y + row_gap, &bars);
    draw_grid(self, top, y);
    buffer_add(&self->drawing, bars.data, bars.size);
    return y + margin;
}

void bench_chart_draw(const cJSON *report, buffer *svg) {
    const cJSON *sheets = cJSON_GetObjectItem(report, "sheets"), *sheet;
    chart self = {0};
    if (!fit(sheets, BENCH_SPEEDUP, &self) && !fit(sheets, BENCH_TIME, &self)) return;
    const double panel_width = self.label_width + 2 * margin + self.plot_width + value_width;
    double top = 0, width = 0, height = 0;
    uint32_t drawn = 0;
    cJSON_ArrayForEach(sheet, sheets) {
        const series shown = series_of(&self, sheet);
        if (shown.count == 0) continue;
        if (drawn % PANELS_ABREAST == 0) top = height;
        const double left = margin + panel_width * (drawn++ % PANELS_ABREAST);
        buffer_format(&self.drawing, "<g transform='translate(%.1f %.1f)'>\n", left, top);
        height = fmax(height, top + draw_panel(&self, sheet, &shown, panel_width));
        width = fmax(width, left + panel_width);
        buffer_add_string(&self.drawing, "</g>\n");
    }
    bench_svg_finish(&self.drawing,
                     self.kind == BENCH_SPEEDUP ? "Speedups: the baseline's time divided by each contender's" : "Times",
                     width, height, svg);
    buffer_free(&self.drawing);
}
