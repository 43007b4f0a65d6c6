"""Runs a model on a tiny input, since only a run shows which layers rotate, and how."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

_TOKENS = (1, 2)

# The shapes to try, by the `main_input_name` of a transformers model and from its config.
_SHAPES: dict[str, Callable[[Any], list[tuple[int, ...]]]] = {
    "input_ids": lambda _: [_TOKENS],
    "pixel_values": lambda c: [(1, c.num_channels, 2 * c.patch_size, 2 * c.patch_size)],
    "input_values": lambda _: [(1, 4000), (1, 1, 4000)],  # a waveform
    "input_features": lambda c: [(1, 64, c.num_mel_bins), (1, c.num_mel_bins, 64)],
    "past_values": lambda _: [(1, 64)],  # a time series
}


@contextlib.contextmanager
def _restored_afterwards(model: torch.nn.Module) -> Iterator[None]:
    """A run can replace attributes and buffers, such as the frequencies of dynamic scaling."""
    states = [state for module in model.modules() for state in (vars(module), module._buffers)]
    copies = [dict(state) for state in states]
    try:
        yield
    finally:
        for state, copy in zip(states, copies, strict=True):
            state.update(copy)


def run(model: torch.nn.Module, inputs: Mapping[str, Any]) -> None:
    """Leaves the model and the random number generator as they were."""
    with _restored_afterwards(model), torch.random.fork_rng(devices=[]), torch.no_grad():
        model.eval()
        model(**inputs)


def can_make_up_inputs(model: torch.nn.Module) -> bool:
    return getattr(model, "main_input_name", None) in _SHAPES


def _zeros(model: Any, name: str, shape: tuple[int, ...]) -> Tensor:
    dtype = torch.long if name.endswith("_ids") else model.dtype
    return torch.zeros(shape, dtype=dtype, device=model.device)


def _run_on_zeros(model: Any, shape: tuple[int, ...]) -> None:
    shapes = {model.main_input_name: shape}
    if getattr(model.config, "is_encoder_decoder", False):
        shapes["decoder_input_ids"] = _TOKENS
    run(model, {name: _zeros(model, name, each) for name, each in shapes.items()})


def run_on_made_up_inputs(model: Any) -> None:
    """Stops at the first shape that the model accepts, or raises the last one's error."""
    *shapes, last_shape = _SHAPES[model.main_input_name](model.config)
    for shape in shapes:
        with contextlib.suppress(Exception):
            _run_on_zeros(model, shape)
            return
    _run_on_zeros(model, last_shape)
