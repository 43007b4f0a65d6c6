"""Switches the attention layers of one transformers model to the tuned rotation, and back."""

import inspect
import types
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch.nn import Module

from . import trial
from .calls import decide
from .conventions import is_known, rotate

_FUNCTIONS = ("apply_rotary_pos_emb", "apply_rotary_pos_emb_interleave")


class Counts(NamedTuple):
    """Calls of a model's rotation."""

    taken: int  # by the kernel
    left: int  # to the model's own code
    reasons: dict[str, int]  # why they were left


def _rotations(layer: Module) -> dict[str, Callable[..., Any]]:
    """The functions that the layer's `forward` names and that the kernel can stand in for."""
    forward = inspect.getattr_static(type(layer), "forward")
    if not isinstance(forward, types.FunctionType):
        return {}
    named = {n: forward.__globals__.get(n) for n in _FUNCTIONS if n in forward.__code__.co_names}
    return {name: stock for name, stock in named.items() if stock and is_known(stock)}


def _with_globals(function: Any, replacements: Mapping[str, Any]) -> Callable[..., Any]:
    """A copy of a function. Replacing names in its module would switch the whole family."""
    names = {**function.__globals__, **replacements}
    del names["__name__"]  # or torch.compile would look these names up in the module
    copy = types.FunctionType(
        function.__code__, names, argdefs=function.__defaults__, closure=function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


class LayerPatch:
    """Its `forward` replaces one layer's. Saved models refer to this class by name."""

    def __init__(self, layer: Module) -> None:
        self.layer = layer
        self.taken = 0
        self.reasons: Counter[str] = Counter()
        stand_ins = {name: self._stand_in(stock) for name, stock in _rotations(layer).items()}
        self.function = _with_globals(type(layer).forward, stand_ins)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copied or loaded layer is patched anew."""
        return LayerPatch, (self.layer,)

    def forward(self, *given: Any, **options: Any) -> Any:
        if torch.compiler.is_compiling():  # the compiler fuses the model's own code
            return type(self.layer).forward(self.layer, *given, **options)
        return self.function(self.layer, *given, **options)

    def _stand_in(self, stock: Callable[..., Any]) -> Callable[..., Any]:
        def take_or_leave(*given: Any, **options: Any) -> Any:
            if torch.compiler.is_compiling():  # it can also start below `forward`
                return stock(*given, **options)
            decision = decide(stock, given, options)
            if isinstance(decision, str):
                self.reasons[decision] += 1
                return stock(*given, **options)
            result = rotate(given[:-2], *decision)
            self.taken += 1
            return result

        return take_or_leave


def _is_patched(layer: Module) -> bool:
    return isinstance(getattr(vars(layer).get("forward"), "__self__", None), LayerPatch)


def _patches(model: Module) -> list[LayerPatch]:
    return [layer.forward.__self__ for layer in model.modules() if _is_patched(layer)]


def _can_switch(layer: Module) -> bool:
    """Not if another library has hooked its `forward`."""
    if not _rotations(layer):
        return False
    return _is_patched(layer) or getattr(layer.forward, "__func__", None) is type(layer).forward


def _try_each_part(model: Module) -> str:
    """Runs the model, then parts that it missed, such as a vision tower. Returns any failure."""
    failure = "ropetune cannot make up an input for it"
    for part in filter(trial.can_make_up_inputs, model.modules()):
        if all(each.taken or each.reasons for each in _patches(part)):
            continue
        try:
            trial.run_on_made_up_inputs(part)
            failure = ""
        except Exception as error:  # a made-up input can fail in any way
            failure = f"a made-up input failed with {error!r}"
    return failure


def patch(model: Module, inputs: Mapping[str, Any] | None = None) -> int:
    """Switches this model, and no other, to the tuned rotation.

    Returns the number of layers that used the kernel in a trial run. That is `model(**inputs)`,
    or by default a run on a tiny made-up input.
    """
    name = type(model).__name__
    layers = [layer for layer in model.modules() if _can_switch(layer)]
    if not layers:
        raise ValueError(f"no layer of {name} calls an {_FUNCTIONS[0]} that ropetune knows")
    for layer in layers:
        layer.forward = LayerPatch(layer).forward
    failure = ""
    if inputs is None:
        failure = _try_each_part(model)
    else:
        trial.run(model, inputs)
    served = sum(each.taken > 0 for each in _patches(model))
    if not served:
        reason = "; ".join(counts(model).reasons) or "no layer rotated anything"
        if failure and not counts(model).left:
            reason = f"{failure}; pass one, as in patch(model, inputs)"
        warnings.warn(f"no layer of {name} used the kernel in a trial run: {reason}", stacklevel=2)
    for each in _patches(model):
        each.taken = 0
        each.reasons.clear()
    return served


def unpatch(model: Module) -> None:
    for layer in filter(_is_patched, model.modules()):
        del layer.forward


def counts(model: Module) -> Counts:
    """The calls in a model, or in a part of one, since it was patched, copied or loaded."""
    patches = _patches(model)
    reasons = sum((each.reasons for each in patches), Counter[str]())
    return Counts(sum(each.taken for each in patches), reasons.total(), dict(reasons))
