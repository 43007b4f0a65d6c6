/* An engine's folder is compiled, and its HAVE_ defined, only where the engine is installed. */
#include "peers/engines.h"

const peer_engine peer_engines[PEER_ENGINE_COUNT] = {
#ifdef HAVE_GGML
    {"ggml", ggml_peer_start, {ggml_peer_rotation, ggml_peer_attention}},
#else
    {.name = "ggml"},
#endif
#ifdef HAVE_ONNXRUNTIME
    {"onnxruntime",
     onnxruntime_peer_start,
     {onnxruntime_peer_rotation, onnxruntime_peer_attention}},
#else
    {.name = "onnxruntime"},
#endif
#ifdef HAVE_OPENVINO
    {"openvino", openvino_peer_start, {openvino_peer_rotation, openvino_peer_attention}},
#else
    {.name = "openvino"},
#endif
#ifdef HAVE_PYTORCH
    {"pytorch", pytorch_peer_start, {pytorch_peer_attention}},
#else
    {.name = "pytorch"},
#endif
};
