/* Panels lie side by side, under one legend. */
#include "bench/filters/plot.h"

#include "bench/report/svg.h"

#include <math.h>

static const double panel_width = 320, plot_width = 250, plot_height = 220, left_margin = 52, top_margin = 62;
static const double closest_labels = 34;

/* Auto comes last, so that it is drawn on top. */
static const struct {
    const char *name, *style;
} lines[] = {
    {"runtime_filters = off", "stroke='#8a8a8a' stroke-width='2' stroke-dasharray='6 3'"},
    {"runtime_filters = on", "stroke='#e08a1e' stroke-width='2' stroke-dasharray='2 3'"},
    {"runtime_filters = auto", "stroke='#1f66b3' stroke-width='2'"},
};

static double time_of(bench_filter_times times, size_t line) {
    return (double[]){times.off, times.on, times.automatic}[line];
}

static void draw_panel(const bench_sweep *sweep, double left, buffer *svg) {
    double low = INFINITY, high = 0;
    for (uint32_t i = 0; i < sweep->count * BENCH_COUNT(lines); i++) {
        const double time = time_of(sweep->times[i / BENCH_COUNT(lines)], i % BENCH_COUNT(lines));
        low = fmin(low, time);
        high = fmax(high, time);
    }
    const bench_axis axis = bench_axis_covering(low, high);
    buffer_format(svg, "<g transform='translate(%g %g)'>\n", left, top_margin);
    bench_svg_label(svg, plot_width / 2, -14, "font-weight='bold'", sweep->title);
    for (int power = axis.lowest; power <= axis.highest; power++) {
        const double y = plot_height * (1 - bench_axis_position(axis, exp2(power)));
        BENCH_LOCAL_BUFFER(label);
        buffer_format(&label, "%.3g ms", exp2(power));
        buffer_format(svg, "<path d='M0 %.1fh%g' " BENCH_SVG_GRID "/>", y, plot_width);
        bench_svg_label(svg, -6, y + 4, BENCH_SVG_END, label.data);
    }
    double xs[BENCH_MAX_SWEEP_POINTS];
    double labelled = INFINITY;
    for (uint32_t i = sweep->count; i-- > 0;) {
        xs[i] = plot_width * bench_log_position(sweep->places[i], sweep->places[0], sweep->places[sweep->count - 1]);
        if (labelled - xs[i] < closest_labels) continue;
        labelled = xs[i];
        bench_svg_label(svg, xs[i], plot_height + 18, "", sweep->labels[i]);
    }
    for (size_t line = 0; line < BENCH_COUNT(lines); line++) {
        buffer_format(svg, "<polyline fill='none' %s points='", lines[line].style);
        for (uint32_t i = 0; i < sweep->count; i++)
            buffer_format(svg, "%.1f,%.1f ", xs[i],
                          plot_height * (1 - bench_axis_position(axis, time_of(sweep->times[i], line))));
        buffer_add_string(svg, "'/>\n");
    }
    buffer_add_string(svg, "</g>\n");
}

void bench_plot_sweeps(const bench_sweep *sweeps, uint32_t count, buffer *svg) {
    BENCH_LOCAL_BUFFER(drawing);
    double x = left_margin;
    for (size_t line = 0; line < BENCH_COUNT(lines); line++)
        x = bench_svg_legend(&drawing, x, 20, lines[line].style, lines[line].name);
    for (uint32_t i = 0; i < count; i++) draw_panel(&sweeps[i], left_margin + panel_width * i, &drawing);
    bench_svg_finish(&drawing, "Query time under each value of runtime_filters", panel_width * count + 10,
                     top_margin + plot_height + 32, svg);
}
