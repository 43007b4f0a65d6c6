/* OpenVINO's CPU plugin, on one thread. Only its C++ API builds graphs. */
#pragma once

#include <openvino/core/model.hpp>
#include <openvino/runtime/compiled_model.hpp>

/* Arithmetic is in f32, unless `settings` say otherwise. */
ov::CompiledModel compile_for_one_thread(const std::shared_ptr<ov::Model> &model,
                                         ov::AnyMap settings = {});

/* Whether the compiled graph does nothing but run that many nodes of that type. */
bool runs_only(const ov::CompiledModel &compiled, const std::string &type, size_t count);
