/* Exports a tuned header's static functions. Compile it with -include HEADER. */
#include "probe.h"

const header_api probed_header = {
    .layout = PROBED_LAYOUT,
    .model_specs = PROBED_MACRO(MODEL_SPECS),
    .tuned_cpu = PROBED_MACRO(TUNED_CPU),
    .tuned_microarchitecture = PROBED_MACRO(TUNED_MICROARCHITECTURE),
    .tuned_compiler = PROBED_MACRO(TUNED_COMPILER),
    .tuned_templates = PROBED_MACRO(TUNED_TEMPLATES),
    .model_spec = PROBED(model_spec),
    .table_bytes = PROBED(table_bytes),
    .init = PROBED(init),
    .apply_part = PROBED(apply_part),
    .fill_table = PROBED(fill_table),
    .fill_sinusoidal = PROBED(fill_sinusoidal),
    .self_test = PROBED(self_test),
    .kernel_list = PROBED(kernel_list),
};
