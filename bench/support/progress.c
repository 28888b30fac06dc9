/* A thread repaints the line, with nothing but carriage returns and spaces, so that any terminal will do. */
#include "bench/support/progress.h"

#include "bench/support/clock.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, LINE_WIDTH = 79 };

static const double repaint_seconds = 0.2;

/* A line that wrapped could not be painted over. */
static void paint(const char *text, const char *ending) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    const int width = size.ws_col ? MIN(size.ws_col - 1, LINE_WIDTH) : LINE_WIDTH;
    fprintf(stderr, "\r%-*.*s%s", width, width, text, ending);
}

static void *repaint(void *argument) {
    bench_progress *progress = argument;
    const double start = bench_now();
    pthread_mutex_lock(&progress->mutex);
    do {
        BENCH_LOCAL_BUFFER(line);
        const double share = fmin(progress->share_done ? progress->share_done(progress->context) : -1, 1);
        buffer_format(&line, "%-42s %4.0f s", progress->label.data, bench_now() - start);
        if (share >= 0)
            buffer_format(&line, " [%-*.*s] %3.0f%%", BAR_WIDTH, (int)(share * (double)BAR_WIDTH),
                          "####################", share * 100);
        paint(line.data, "");
        double seconds;
        const double fraction = modf(bench_clock_read(CLOCK_REALTIME) + repaint_seconds, &seconds);
        if (!progress->has_ended)
            pthread_cond_timedwait(&progress->ended, &progress->mutex,
                                   &(struct timespec){(time_t)seconds, (long)(fraction * 1e9)});
    } while (!progress->has_ended);
    pthread_mutex_unlock(&progress->mutex);
    paint("", "\r");
    return NULL;
}

void bench_progress_begin(bench_progress *progress, bench_share_done *share_done, void *context, const char *format,
                          ...) {
    if (!isatty(STDERR_FILENO)) return;
    *progress = (bench_progress){.share_done = share_done,
                                 .context = context,
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .ended = PTHREAD_COND_INITIALIZER};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&progress->label, format, arguments);
    va_end(arguments);
    progress->is_shown = pthread_create(&progress->painter, NULL, repaint, progress) == 0;
}

void bench_progress_end(bench_progress *progress) {
    if (progress->is_shown) {
        pthread_mutex_lock(&progress->mutex);
        progress->has_ended = true;
        pthread_cond_signal(&progress->ended);
        pthread_mutex_unlock(&progress->mutex);
        pthread_join(progress->painter, NULL);
    }
    buffer_free(&progress->label);
}
