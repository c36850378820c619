"""The database of everything that cost money, or that keeps it from being spent twice."""

from recourse_assets.labelling.store.store import LabelStore as LabelStore
