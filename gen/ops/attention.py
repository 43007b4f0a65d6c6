"""Attention's search space.

A problem's key is, for example,

    {"op": "decode", "k_dtype": "f16", "v_dtype": "f16", "head_dim": 128, "value_dim": 128,
     "group": 4, "tokens": 1, "unrotated": false}

"op" is "decode" (one token), "batch" (2 to 16) or "prefill" (more), "tokens" is how many the timed
calls have, and "group" is q_heads / kv_heads. "unrotated" says that the calls have args.rotation.
An optional "threads" above 1 adds the axis of how threads split. The one size that varies is the
number of keys, which is also the size by which a plan selects a kernel.

To run one kernel alone, include templates/attention/apply.h, which defines every public call but
rope_attention_init. Call rope_attention_prepare(&plan, &spec) and rope_attention_force(&plan,
kernel). A fallback takes every spec and call. Any other kernel takes every call with its problem's
cache types, widths and "unrotated", if the call's tokens * group is on the same side of
ROPE_FEW_ROWS (32) as the problem's; it may refuse the rest with ROPE_BAD_ARGS. Calls on the same
side give the same bits with every kernel and number of threads.

For the error bound: Q times scale * log2(e) is rounded to f32, a score is an f32 sum in chains of
at most 64 terms, a weight is within 3e-7 of 2^(score - maximum) with that difference rounded to
f32, and a weight under 2^-90 of the largest may count as 0. Values are summed in f32 chains of at
most 512 cells, which are then added pairwise.
"""
