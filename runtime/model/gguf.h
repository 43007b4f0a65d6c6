/* A GGUF model, from the converter of llama.cpp or of Ollama. */
#pragma once

#include "model/reader.h"

void gguf_read(reader *in);
