/* Paths, folders and whole files. */
#pragma once

#include "bench/support/status.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} bench_path;

/* FOLDER/NAMESUFFIX */
winnow_status bench_path_make(const char *folder, const char *name, const char *suffix, bench_path *path,
                              winnow_error *err);

/* The winnow beside this program. */
winnow_status bench_shell_find(bench_path *path, winnow_error *err);

/* Makes the folder and its parents, unless they exist. */
winnow_status bench_folder_create(const char *folder, winnow_error *err);

/* For a program that is about to end: from now on, bench_folder_create never returns. */
void bench_folders_freeze(void);

/* Makes a new folder under $TMPDIR, or /tmp. */
winnow_status bench_temporary_create(bench_path *folder, winnow_error *err);

/* Removes the folder and all it holds. True when it is gone. */
bool bench_folder_remove(const char *folder);

/* A file open for reading. */
typedef struct {
    bench_path path;
    int descriptor;
    uint64_t size;
} bench_file;

winnow_status bench_file_open(const char *path, bench_file *file, winnow_error *err);
void bench_file_close(bench_file *file);

/* Declares a file that is closed, if it was opened, when it leaves scope. */
#define BENCH_LOCAL_FILE(name) __attribute__((cleanup(bench_file_close))) bench_file name = {.descriptor = -1}

/* Appends exactly these bytes of the file. Threads may share a file. */
winnow_status bench_file_read(const bench_file *file, uint64_t offset, size_t size, buffer *bytes, winnow_error *err);

/* These take small files whole. */
winnow_status bench_file_load(const char *path, buffer *bytes, winnow_error *err);
winnow_status bench_file_save(const char *path, const char *text, winnow_error *err);
