#include "base/options.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const option_info *find_option(const char *word, const option_info *const *tables,
                                      failure *why) {
    char *name =
        memory_checked(strndup(word + strspn(word, "-"), strcspn(word + strspn(word, "-"), "=")));
    const option_info *nearest = NULL;
    int least = 3; /* edits; further off is no suggestion */
    for (; *tables; tables++)
        for (const option_info *option = *tables; option->name; option++) {
            const int edits = text_edits(name, option->name);
            if (edits < least)
                least = edits, nearest = option;
        }
    free(name);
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
    *parsed = (options){.given = memory_zeroed(argc, sizeof *parsed->given),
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
        parsed->given[parsed->given_count].name = option->name;
        parsed->given[parsed->given_count++].value = value;
    }
    return true;
}

void options_free(options *parsed) {
    free(parsed->given);
    free(parsed->operands);
}

void options_print(FILE *out, const option_info *table) {
    for (; table->name; table++) {
        const int width = fprintf(out, "  --%s %s", table->name, table->value ? table->value : "");
        fprintf(out, "%*s%s\n", width < 30 ? 30 - width : 1, "", table->help);
    }
}

const char *option_text(const options *parsed, const char *name) {
    for (int i = parsed->given_count - 1; i >= 0; i--)
        if (strcmp(parsed->given[i].name, name) == 0)
            return parsed->given[i].value;
    return NULL;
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
    int count = 0;
    return read_numbers(parsed, name, (number_rule){low, high, false, 1}, value, &count, why);
}

bool option_int(const options *parsed, const char *name, int64_t low, int64_t high, int64_t *value,
                failure *why) {
    const number_rule rule = {(double)low, (double)high, true, 1};
    double number = 0;
    int count = 0;
    if (!read_numbers(parsed, name, rule, &number, &count, why))
        return false;
    if (count)
        *value = (int64_t)number;
    return true;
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
    double *numbers = memory_zeroed(capacity, sizeof *numbers);
    const bool read =
        read_numbers(parsed, name, (number_rule){low, high, true, capacity}, numbers, count, why);
    for (int i = 0; i < *count; i++)
        values[i] = (int)numbers[i];
    free(numbers);
    return read;
}

bool option_choices(const options *parsed, const char *name, const char *const *names, int count,
                    unsigned *chosen, failure *why) {
    const char *text = option_text(parsed, name);
    if (!text)
        return true;
    char *words = text_format("%s", text);
    int index = 0;
    *chosen = 0;
    for (char *rest = words; rest && index >= 0;) {
        index = text_index(strsep(&rest, ","), names, count);
        *chosen |= index >= 0 ? 1U << index : 0;
    }
    free(words);
    if (index >= 0)
        return true;
    char *known = text_join(names, count);
    fail(why, FAILED_INPUT, "--%s %.60s: choose from %s", name, text, known);
    free(known);
    return false;
}
