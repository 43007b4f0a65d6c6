#include "base/options.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

static const option_info *find_option(const char *word, const option_info *const *tables,
                                      failure *why) {
    const char *start = word + strspn(word, "-");
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(start, "="), start);
    const option_info *nearest = NULL;
    int least = 3; /* edits; further off is no suggestion */
    for (; *tables; tables++)
        for (const option_info *option = *tables; option->name; option++) {
            const int edits = text_edits(name, option->name);
            if (edits < least) {
                least = edits;
                nearest = option;
            }
        }
    if (least == 0 && strspn(word, "-") == 2)
        return nearest;
    if (nearest)
        fail(why, FAILED_INPUT, "unknown option %s; did you mean --%s?", word, nearest->name);
    else
        fail(why, FAILED_INPUT, "unknown option %s; --help lists the options", word);
    return NULL;
}

bool options_parse(options *parsed, int argc, char **argv, const option_info *const *tables,
                   failure *why) {
    *parsed = (options){.given = json_new_map(),
                        .operands = memory_zeroed(argc, sizeof *parsed->operands)};
    bool only_operands = false;
    for (int i = 0; i < argc; i++) {
        if (only_operands || argv[i][0] != '-') {
            parsed->operands[parsed->operand_count++] = argv[i];
            continue;
        }
        if (strcmp(argv[i], "--") == 0) {
            only_operands = true;
            continue;
        }
        const option_info *option = find_option(argv[i], tables, why);
        if (!option)
            return false;
        const char *equals = strchr(argv[i], '=');
        if (equals && !option->value)
            return fail(why, FAILED_INPUT, "--%s takes no value", option->name);
        const char *value = "";
        if (option->value && (equals || i + 1 < argc))
            value = equals ? equals + 1 : argv[++i];
        if (option->value && (!*value || (!equals && strncmp(value, "--", 2) == 0)))
            return fail(why, FAILED_INPUT, "--%s needs a value: --%s %s", option->name,
                        option->name, option->value);
        json_set(parsed->given, option->name, json_new_text(value));
    }
    return true;
}

void options_free(options *parsed) {
    json_free(parsed->given);
    free(parsed->operands);
}

void options_print(FILE *out, const option_info *table) {
    for (; table->name; table++) {
        const int width = fprintf(out, "  --%s %s", table->name, table->value ? table->value : "");
        fprintf(out, "%*s%s\n", width < 30 ? 30 - width : 1, "", table->help);
    }
}

const char *option_text(const options *parsed, const char *name) {
    return json_has(parsed->given, name) ? json_text_at(parsed->given, name) : NULL;
}

typedef struct {
    double low, high;
    bool whole;
    int capacity;
} number_rule;

static bool read_numbers(const options *parsed, const char *name, number_rule rule, double *values,
                         int *count, failure *why) {
    const char *text = option_text(parsed, name);
    *count = 0;
    for (const char *next = text; next;) {
        char *end = NULL;
        const double value = strtod(next, &end);
        if (end == next || (*end && *end != ',') || *count == rule.capacity ||
            !(value >= rule.low && value <= rule.high) || (rule.whole && value != floor(value))) {
            const char *noun = rule.whole ? "whole number" : "number";
            if (rule.capacity == 1)
                return fail(why, FAILED_INPUT, "--%s %.60s: give a %s from %.10g to %.10g", name,
                            text, noun, rule.low, rule.high);
            return fail(why, FAILED_INPUT,
                        "--%s %.60s: give up to %d %ss from %.10g to %.10g, with commas between",
                        name, text, rule.capacity, noun, rule.low, rule.high);
        }
        values[(*count)++] = value;
        next = *end ? end + 1 : NULL;
    }
    return true;
}

bool option_number(const options *parsed, const char *name, double low, double high, double *value,
                   failure *why) {
    return option_numbers(parsed, name, low, high, value, 1, &(int){0}, why);
}

bool option_int(const options *parsed, const char *name, int64_t low, int64_t high, int64_t *value,
                failure *why) {
    const number_rule rule = {(double)low, (double)high, true, 1};
    double number = NAN;
    const bool read = read_numbers(parsed, name, rule, &number, &(int){0}, why);
    if (read && !isnan(number))
        *value = (int64_t)number;
    return read;
}

bool option_numbers(const options *parsed, const char *name, double low, double high,
                    double *values, int capacity, int *count, failure *why) {
    const number_rule rule = {low, high, false, capacity};
    return !option_text(parsed, name) || read_numbers(parsed, name, rule, values, count, why);
}

bool option_ints(const options *parsed, const char *name, int low, int high, int *values,
                 int capacity, int *count, failure *why) {
    if (!option_text(parsed, name))
        return true;
    AUTO_FREE double *numbers = memory_zeroed(capacity, sizeof *numbers);
    const bool read =
        read_numbers(parsed, name, (number_rule){low, high, true, capacity}, numbers, count, why);
    for (int i = 0; i < *count; i++)
        values[i] = (int)numbers[i];
    return read;
}

bool option_choices(const options *parsed, const char *name, const char *const *names, int count,
                    unsigned *chosen, failure *why) {
    const char *text = option_text(parsed, name);
    if (!text)
        return true;
    AUTO_FREE char *words = text_format("%s", text), *known = text_join(names, count);
    *chosen = 0;
    for (char *rest = words; rest;) {
        const int index = text_index(strsep(&rest, ","), names, count);
        if (index < 0)
            return fail(why, FAILED_INPUT, "--%s %.60s: choose from %s", name, text, known);
        *chosen |= 1U << index;
    }
    return true;
}
