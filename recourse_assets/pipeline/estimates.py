"""What labels would cost, before any is bought."""

from recourse_assets.comparisons.graph import comparison_graph, pairs_of
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.config.labellers import AnthropicLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.estimates import Estimate
from recourse_assets.labelling.labellers import estimate
from recourse_assets.pipeline.comparisons import stored_pairs
from recourse_assets.pipeline.direct import current_graph
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.tables import stored_dataset


def unpaid(at: Partition) -> Estimate:
    labeller = at.labeller_settings
    if not isinstance(labeller, AnthropicLabeller):
        return Estimate()
    current_graph(at)
    pairs = stored_pairs(at, labeller.max_pairs)
    with at.project.label_store() as store:
        return estimate(at.labeller, labeller, stored_dataset(at), pairs, store)


def unpaid_after_resampling(at: Partition, data: Dataset) -> dict[str, Estimate]:
    """For each paid labeller, were the reference of `data` to replace the frozen one."""
    labellers = at.project.config.labellers
    paid = {name: spec for name, spec in labellers.items() if isinstance(spec, AnthropicLabeller)}
    if not paid:
        return {}
    recourses = synthetic_recourses(data)
    edges = comparison_graph(recourses, data.config.comparisons, data.config.seed)
    with at.project.label_store() as store:
        return {
            name: estimate(name, spec, data, pairs_of(recourses, edges, spec.max_pairs), store)
            for name, spec in paid.items()
        }
