/* What Linux says in /proc and /sys. */
#pragma once

/* A new string: the file's text, or "" if it cannot be read. */
char *kernel_file_text(const char *path);

/* The decimal or hexadecimal number that the file starts with, if there is one. */
long long kernel_file_number(const char *path, long long otherwise);
