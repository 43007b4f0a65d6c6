/* The operations. Each has a module in gen/ops, and a folder in templates and in runtime/ops. */
#pragma once

#define ROPE_OPERATIONS(OPERATION)                                                                 \
    OPERATION(rotation)                                                                            \
    OPERATION(alibi)                                                                               \
    OPERATION(attention)
