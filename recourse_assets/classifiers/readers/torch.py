"""A torch module that takes one matrix of numbers. It is opaque."""

import copy
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from recourse_assets.classifiers.layouts import layouts
from recourse_assets.classifiers.readers.base import Reader
from recourse_assets.classifiers.readers.functions import as_model
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError


class TorchReader(Reader):
    def recognises(self, model: Any) -> bool:
        ancestors = {(kind.__module__, kind.__name__) for kind in type(model).__mro__}
        is_module = ("torch.nn.modules.module", "Module") in ancestors
        return is_module and not hasattr(model, "predict_proba")

    def adapt(self, model: Any, data: Dataset) -> Any:
        import torch

        # A copy, as the caller's module may be in training. The trial needs autograd's graph.
        with torch.inference_mode(False), torch.enable_grad():
            module = copy.deepcopy(model).eval()
            like = next(module.parameters(), torch.zeros(0))
            width, output = _trial(module, like, data)

        def call(rows: Any) -> Any:
            with torch.no_grad():
                return module(like.new_tensor(np.asarray(rows, dtype=float))).double().cpu().numpy()

        adapted = as_model(call, "a torch module", data, width)
        undeclared = data.config.score == "probability" and data.config.output is None
        if undeclared and not _is_squashed(output.grad_fn):
            adapted.gives_logits = True
            warnings.warn(
                "The torch module doesn't end in a sigmoid or softmax, so its outputs are taken "
                f'for logits. Set output = "logit" in [datasets.{data.name}] to confirm that, or '
                '"probability" if they are chances already.',
                stacklevel=2,
            )
        return adapted


def _trial(module: Any, like: Any, data: Dataset) -> tuple[int, Any]:
    """The likeliest number of columns that the module takes, and its output for such rows."""
    import torch

    widths = list(dict.fromkeys(map(len, layouts(data.config))))
    for width in widths:
        with suppress(RuntimeError, IndexError, TypeError, ValueError):
            if torch.is_tensor(output := module(like.new_ones((2, width), requires_grad=True))):
                return width, output
    raise RecourseError(
        f"The torch module gives no tensor for a matrix of {' or '.join(map(str, widths))} "
        "columns. List what it reads, in its order, as `inputs`, or give a function that takes a "
        "DataFrame, calls the module and returns the scores."
    )


def _is_squashed(last_operation: Any) -> bool:
    """Whether, going back from the output, a sigmoid or softmax comes before any weights."""
    operations = [last_operation]
    while operations := list(dict.fromkeys(filter(None, operations))):
        names = [operation.name() for operation in operations]
        if any(name.startswith(("Sigmoid", "Softmax")) for name in names):
            return True
        if any(name.startswith(("Addmm", "Mm", "Mv", "Bmm", "Log")) for name in names):
            return False
        operations = [earlier for each in operations for earlier, _ in each.next_functions]
    return False
