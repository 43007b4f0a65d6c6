/* ropetune inspect: what was read from a model, and from where. */
#include "cli/commands.h"
#include "model/model.h"
#include "model/print.h"

static const option_info inspect_options[] = {
    {"json", NULL, "print JSON, with every frequency"},
    {"seq-len", "N", "the sequence length, for LongRoPE and the dynamic scalings"},
    {0},
};

static bool run_inspect(const options *parsed, failure *why) {
    int64_t seq_len = 0;
    if (!option_int(parsed, "seq-len", 1, (int64_t)1 << 31, &seq_len, why))
        return false;
    model *loaded = model_load(parsed->operand_count ? parsed->operands[0] : NULL, parsed, why);
    if (!loaded)
        return false;
    if (option_text(parsed, "json"))
        model_print_json(loaded, seq_len);
    else
        model_print_report(loaded, seq_len);
    model_free(loaded);
    return true;
}

const command inspect_command = {
    .name = "inspect",
    .operands = "[MODEL]",
    .summary = "Show a model's rotation and attention, and where each value came from.",
    .examples = "  ropetune inspect path/to/config.json\n"
                "  ropetune inspect model.gguf --json --seq-len 8192\n"
                "  ropetune inspect qwen3-8b --scaling yarn --factor 4 "
                "--original-max-position 32768\n",
    .tables = {inspect_options, model_options, NULL},
    .print_more_help = model_print_presets,
    .run = run_inspect,
};
