"""The released import path of `train_classifier`."""

from recourse_assets.moved import forwarding

__getattr__ = forwarding(__name__, "train_classifier")
