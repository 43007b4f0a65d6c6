"""Runs a model on a tiny input, since only a run shows which layers rotate, and how."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor


def _tokens(config: Any) -> Tensor:
    return torch.zeros(1, 2, dtype=torch.long)


def _image(config: Any) -> Tensor:
    side = 2 * config.patch_size
    return torch.zeros(1, config.num_channels, side, side)


def _waveform(config: Any) -> Tensor:
    return torch.zeros(1, 4000)


def _time_series(config: Any) -> Tensor:
    return torch.zeros(1, 64)


# By the `main_input_name` of a transformers model.
_INPUTS: dict[str, Callable[[Any], Tensor]] = {
    "input_ids": _tokens,
    "pixel_values": _image,
    "input_values": _waveform,
    "past_values": _time_series,
}


def can_make_inputs(model: torch.nn.Module) -> bool:
    return getattr(model, "main_input_name", None) in _INPUTS


def make_inputs(model: Any) -> dict[str, Tensor]:
    inputs = {model.main_input_name: _INPUTS[model.main_input_name](model.config)}
    if getattr(model.config, "is_encoder_decoder", False):
        inputs["decoder_input_ids"] = _tokens(model.config)
    return {
        name: x.to(model.device, model.dtype if x.is_floating_point() else x.dtype)
        for name, x in inputs.items()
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
