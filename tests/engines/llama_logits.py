"""llama_logits.py GGUF CACHE_TYPE OUT: saves the logits of a prefill, a context shift, a second
prefill and eight decoded tokens."""

import sys

import llama_session
import numpy as np
import subject

gguf, cache, out = sys.argv[1:]
model = llama_session.load(gguf, cache, threads=2, logits_all=True)
ids = subject.tokens(328)
rows = []
for batch in [ids[:256], ids[256:320], *([each] for each in ids[320:])]:
    if len(rows) == 1:
        llama_session.shift(model, keep=4, drop=100)
    model.eval(batch)
    rows.append(model.scores[model.n_tokens - len(batch) : model.n_tokens].copy())
np.save(out, np.concatenate(rows))
