"""The released import path of `survival_by_margin`."""

from recourse_assets.moved import forwarding

__getattr__ = forwarding(__name__, "survival_by_margin")
