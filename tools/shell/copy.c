/* Data ends at the end of its stream, or at a line that is only a backslash and a period. */
#include "tools/shell/copy.h"

#include "tools/quoting.h"
#include "tools/shell/watch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define SPACES " \t\r\n"

static FILE *input_of(const copy_streams *streams) { return streams->script ? streams->script : stdin; }

/* Ctrl-C does not wake the thread that reads. A terminal is read unbuffered, so polling misses nothing. */
static bool await_typing(void) {
    enum { PATIENCE_MS = 20 };
    watch_stop_bar();
    while (!watch_is_interrupted() && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, PATIENCE_MS) <= 0) continue;
    return !watch_is_interrupted();
}

/* Ctrl-C also empties the terminal's queue, perhaps just after the poll, so the read must not wait. */
static ssize_t read_typed_line(copy_streams *streams) {
    const int flags = fcntl(STDIN_FILENO, F_GETFL);
    while (await_typing()) {
        fcntl(STDIN_FILENO, F_SETFL, flags | O_NONBLOCK);
        errno = 0;
        const ssize_t size = getline(&streams->line, &streams->line_capacity, input_of(streams));
        const bool ran_dry = errno == EAGAIN;
        fcntl(STDIN_FILENO, F_SETFL, flags);
        if (ran_dry) clearerr(input_of(streams));
        if (size >= 0 || !ran_dry) return size;
    }
    return -1;
}

static void read_line(copy_streams *streams) {
    const ssize_t size = streams->is_typed ? read_typed_line(streams)
                                           : getline(&streams->line, &streams->line_capacity, input_of(streams));
    const char *line = streams->line;
    streams->has_ended =
        size < 0 || (line[0] == '\\' && line[1] == '.' && (size_t)size == 2 + strspn(line + 2, "\r\n"));
    streams->line_size = streams->has_ended ? 0 : (size_t)size;
    streams->line_taken = 0;
}

static bool read_data(void *context, char *bytes, size_t capacity, size_t *size) {
    copy_streams *streams = context;
    if (!streams->has_read) streams->is_typed = isatty(fileno(input_of(streams)));
    if (!streams->has_read && streams->is_typed)
        fputs("Enter the data. End it with \\. on a line of its own.\n", stderr);
    streams->has_read = true;
    for (*size = 0; *size < capacity && !streams->has_ended;) {
        const size_t left = streams->line_size - streams->line_taken;
        const size_t taken = left < capacity - *size ? left : capacity - *size;
        if (taken) memcpy(bytes + *size, streams->line + streams->line_taken, taken);
        streams->line_taken += taken;
        *size += taken;
        if (!left) read_line(streams);
    }
    return !ferror(input_of(streams)) && !watch_is_interrupted();
}

static bool write_data(void *context, const char *bytes, size_t size) {
    copy_streams *streams = context;
    if (!streams->has_written && isatty(fileno(streams->out->file))) watch_stop_bar();
    streams->has_written = true;
    return fwrite(bytes, 1, size, streams->out->file) == size;
}

void copy_attach(copy_streams *streams, winnow_conn *conn) {
    winnow_set_copy_streams(conn, (winnow_copy_streams){streams, read_data, write_data});
}

bool copy_conclude(copy_streams *streams) {
    const bool has_written = streams->has_written;
    while (streams->has_read && !streams->has_ended) read_line(streams);
    /* On a terminal, the end of the data is not the end of the input. */
    if (streams->has_read && !streams->script) clearerr(stdin);
    free(streams->line);
    *streams = (copy_streams){streams->out, streams->script};
    return has_written;
}

static bool is_word(const char *text, size_t size, const char *word) {
    return size == strlen(word) && strncasecmp(text, word, size) == 0;
}

/* Past the FROM or TO that is outside quotes and parentheses, or at the end. */
static const char *past_direction(const char *at) {
    for (int depth = 0; *at;) {
        size_t size = 0;
        while (isalnum((unsigned char)at[size]) || at[size] == '_' || at[size] & 0x80) size++;
        if (depth == 0 && (is_word(at, size, "from") || is_word(at, size, "to"))) return at + size;
        const char *closing = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
        depth += (*at == '(') - (*at == ')');
        at = closing ? closing + 1 : at + (size ? size : 1);
    }
    return at;
}

bool copy_translate(const char *arguments, buffer *sql) {
    const char *name = past_direction(arguments);
    name += strspn(name, SPACES);
    const size_t size = *name == '\'' ? 0 : strcspn(name, SPACES ";");
    const bool is_own = is_word(name, size, "pstdin") || is_word(name, size, "pstdout");
    const bool is_path = size && !is_own && !is_word(name, size, "stdin") && !is_word(name, size, "stdout") &&
                         !is_word(name, size, "program");
    buffer_format(sql, "COPY%.*s%s", (int)(name - arguments), arguments, is_path ? "'" : "");
    buffer_add_doubling(sql, name + is_own, size - is_own, '\'');
    buffer_format(sql, "%s%s", is_path ? "'" : "", name + size);
    return is_own;
}
