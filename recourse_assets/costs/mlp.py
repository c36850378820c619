"""The cost paper's network: LayerNorm, then three LeakyReLU layers of 256.

torch trains it. Pricing repeats the forward pass in numpy, so that it needs no torch.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.costs.judgements import EncodedLabels
from recourse_assets.costs.learned import Arrays, Card, LearnedCost
from recourse_assets.costs.unstructured import calibrated, calibration, stacked_inputs

if TYPE_CHECKING:
    from torch import Tensor, nn

WIDTH = 256
LEAK = 0.01
NORM_EPSILON = 1e-5
ADAM: dict[str, Any] = {
    "lr": 3e-4,
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0.0,
    "amsgrad": False,
    "maximize": False,
}
BATCH_PAIRS = 64
STEPS_A_CHECK = 25
PATIENCE = 6  # checks without a better validation loss
MAX_CHECKS = 400
MAX_VALIDATION_PAIRS = 1000
LINEAR_LAYERS = (1, 3, 5, 7)  # positions in the torch module


class Mlp(LearnedCost):
    def _price(self, starts: Floats, ends: Floats) -> Floats:
        scores = _scores(self.arrays, stacked_inputs(starts, ends, self.card.features))
        return calibrated(scores, self.arrays["calibration"])


def _scores(weights: Arrays, inputs: np.ndarray) -> Floats:
    x = inputs - inputs.mean(axis=1, keepdims=True)
    x /= np.sqrt(x.var(axis=1, keepdims=True) + NORM_EPSILON)
    x = x * weights["0.weight"] + weights["0.bias"]
    for layer in LINEAR_LAYERS:
        x = x @ weights[f"{layer}.weight"].T
        x += weights[f"{layer}.bias"]
        if layer != LINEAR_LAYERS[-1]:
            np.maximum(x, LEAK * x, out=x)
    return x[:, 0].astype(float)


def fit_mlp(card: Card, labels: EncodedLabels) -> Mlp:
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # sums then have one order, so a seed gives one model
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(card.seed)
            weights = _train(card, labels)
    finally:
        torch.set_num_threads(threads)
    scores = _scores(weights, stacked_inputs(labels.starts, labels.ends, card.features))
    return Mlp(card, {**weights, "calibration": calibration(scores, labels)})


def network(inputs: int) -> "nn.Module":
    from torch import nn

    layers: list[nn.Module] = [nn.LayerNorm(inputs, eps=NORM_EPSILON)]
    for width in (inputs, WIDTH, WIDTH):
        layers += [nn.Linear(width, WIDTH), nn.LeakyReLU(LEAK)]
    return nn.Sequential(*layers, nn.Linear(WIDTH, 1))


def _train(card: Card, labels: EncodedLabels) -> Arrays:
    """Adam with early stopping; returns the weights with the least validation loss."""
    import torch

    training, validation = labels.validation_split(np.random.default_rng(card.seed))
    inputs, chances = _tensors(card, training)
    check_inputs, check_chances = _tensors(card, validation)
    net = network(inputs.shape[-1])
    step = adam_for(net)
    best, losses = {}, []
    for check in range(MAX_CHECKS):
        for batch in torch.randint(len(training), (STEPS_A_CHECK, BATCH_PAIRS)):
            step(_loss(net, inputs[:, batch], chances[batch]))
        with torch.no_grad():
            first = slice(MAX_VALIDATION_PAIRS)
            losses.append(_loss(net, check_inputs[:, first], check_chances[first]).item())
        waited = check - np.argmin(losses)
        if waited == 0:
            best = {name: value.numpy().copy() for name, value in net.state_dict().items()}
        if waited >= PATIENCE:
            break
    return best


def adam_for(net: "nn.Module") -> Callable[["Tensor"], None]:
    """Steps of Adam, without the class `Adam`, which takes seconds to import a compiler."""
    import torch
    from torch.optim.adam import adam

    weights: list[Tensor] = list(net.parameters())
    means, squares = ([torch.zeros_like(each) for each in weights] for _ in range(2))
    steps = [torch.zeros(()) for _ in weights]

    def step(loss: "Tensor") -> None:
        gradients = list(torch.autograd.grad(loss, weights))
        with torch.no_grad():
            adam(weights, gradients, means, squares, [], steps, fused=True, **ADAM)

    return step


def _tensors(card: Card, labels: EncodedLabels) -> tuple["Tensor", "Tensor"]:
    import torch

    inputs = torch.from_numpy(stacked_inputs(labels.starts, labels.ends, card.features))
    return inputs.reshape(2, len(labels), -1), torch.tensor(labels.targets, dtype=torch.float32)


def _loss(net: "nn.Module", sides: "Tensor", chances: "Tensor") -> "Tensor":
    from torch.nn.functional import binary_cross_entropy_with_logits

    a, b = net(sides).squeeze(-1)
    return binary_cross_entropy_with_logits(a - b, chances)
