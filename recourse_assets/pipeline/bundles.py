"""`bundle`: a partition's planner, as one file to deploy."""

from pathlib import Path
from tempfile import TemporaryDirectory

from recourse_assets.pipeline.classifiers import stored_classifier
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.pricing import pricing_of
from recourse_assets.pipeline.recipes import Recipe, storing
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.planning.bundle import contents_in_words
from recourse_assets.planning.planner import Planner
from recourse_assets.storage.artifacts import Contents

BUNDLE_FILE = "planner.bundle"


def stored_planner(partition: Partition) -> Planner:
    data = stored_dataset(partition)
    chosen, source = stored_classifier(partition, data), data.config.classifier
    # Given its path, a bundle takes the user's own file as it is.
    model = source if isinstance(source, Path) else chosen.model
    return Planner(model, data, pricing_of(partition).cost(data), favourable=chosen.favourable)


def _contents(scope: Scope) -> Contents:
    with TemporaryDirectory() as folder:
        stored_planner(scope).save(path := Path(folder, BUNDLE_FILE))
        facts = {"holds": contents_in_words(path)}
        return Contents(files={BUNDLE_FILE: path.read_bytes()}, facts=facts)


BUNDLE = Recipe(storing(_contents), skip=lambda scope: pricing_of(scope).skipped)
