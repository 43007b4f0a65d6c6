#include "base/failure.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(failure *why, failure_kind kind, const char *format, ...) {
    failure made = {.kind = kind}; /* the arguments may point into *why */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    text_flatten(made.text);
    *why = made;
    return false;
}
