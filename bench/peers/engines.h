/* What each engine's folder gives to the list of engines. */
#pragma once

#include "peer.h"

const char *ggml_peer_start(failure *why);
peer_offer ggml_peer_rotation, ggml_peer_attention;

const char *onnxruntime_peer_start(failure *why);
peer_offer onnxruntime_peer_rotation, onnxruntime_peer_attention;

const char *openvino_peer_start(failure *why);
peer_offer openvino_peer_rotation, openvino_peer_attention;

const char *pytorch_peer_start(failure *why);
peer_offer pytorch_peer_attention;
