"""The database of everything that cost money, or that keeps it from being spent twice."""

from recourse_assets.storage.label_store.store import LabelStore as LabelStore
