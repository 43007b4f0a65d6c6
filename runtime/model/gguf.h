/* A GGUF model, read as llama.cpp reads it. */
#pragma once

#include "model/reader.h"

void gguf_read(reader *in);
