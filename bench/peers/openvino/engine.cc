#include "engine.hpp"

extern "C" {
#include "peers/engines.h"
}

#include <openvino/runtime/core.hpp>

namespace {

ov::Core &core() {
    static ov::Core only;
    return only;
}

} // namespace

const char *openvino_peer_start(failure *why) {
    try {
        core().get_property("CPU", ov::device::full_name);
    } catch (const ov::Exception &error) {
        fail(why, FAILED_RUN, "%s", error.what());
        return nullptr;
    }
    return ov::get_openvino_version().buildNumber;
}

ov::CompiledModel compile_for_one_thread(const std::shared_ptr<ov::Model> &model,
                                         ov::AnyMap settings) {
    settings.insert({ov::inference_num_threads(1), ov::hint::enable_cpu_pinning(false),
                     ov::hint::inference_precision(ov::element::f32)});
    return core().compile_model(model, "CPU", settings);
}

bool runs_only(const ov::CompiledModel &compiled, const std::string &type, size_t count) {
    size_t found = 0;
    for (const auto &node : compiled.get_runtime_model()->get_ops()) {
        const auto its_type = node->get_rt_info().at("layerType").as<std::string>();
        if (its_type == type)
            found++;
        else if (its_type != "Input" && its_type != "Output" && its_type != "Const")
            return false;
    }
    return found == count;
}
