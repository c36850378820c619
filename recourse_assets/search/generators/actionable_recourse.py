"""The released import path of `actionable_recourse`."""

from recourse_assets.moved import forwarding

__getattr__ = forwarding(__name__, "actionable_recourse")
