"""What labels would cost, before any is bought."""

from recourse_assets.comparisons.graph import comparison_graph, pairs_of
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.estimates import Estimate, estimate_questions
from recourse_assets.labelling.labellers import estimate
from recourse_assets.labelling.terms import as_asked
from recourse_assets.labelling.votes import ballots_for
from recourse_assets.pipeline.comparisons import stored_pairs
from recourse_assets.pipeline.direct import up_to_date
from recourse_assets.pipeline.orphans import model_of
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.tables import stored_dataset


def unpaid(partition: Partition) -> Estimate:
    labeller = partition.labeller_settings
    if not labeller.can_spend:
        return Estimate()
    up_to_date(partition, "comparison_graph")
    pairs = stored_pairs(partition, labeller.max_pairs)
    with partition.project.label_store() as store:
        return estimate(partition.labeller, labeller, stored_dataset(partition), pairs, store)


def unpaid_with_new_descriptions(partition: Partition) -> Estimate:
    """Were the labeller told the config's descriptions, in place of any that it has kept."""
    labeller, data = model_of(partition), stored_dataset(partition)
    pairs = stored_pairs(partition, labeller.max_pairs)
    with partition.project.label_store() as store:
        labeller, _ = as_asked(partition.labeller, labeller, data, store)
        return estimate_questions(partition.labeller, ballots_for(labeller, data, pairs)[0], store)


def unpaid_after_resampling(partition: Partition, data: Dataset) -> dict[str, Estimate]:
    """For each paid labeller, were the reference of `data` to replace the frozen one."""
    labellers = partition.project.config.labellers
    paid = {name: spec for name, spec in labellers.items() if spec.can_spend}
    if not paid:
        return {}
    if data.config.comparisons.focus == "plans":
        # Those pairs await the classifier, and will be new. Other new ones are priced for them.
        data = data.with_rules(config=data.config.model_copy(update={"seed": data.config.seed + 1}))
    recourses = synthetic_recourses(data)
    edges = comparison_graph(recourses, data.config.comparisons, data.config.seed)
    with partition.project.label_store() as store:
        return {
            name: estimate(name, spec, data, pairs_of(recourses, edges, spec.max_pairs), store)
            for name, spec in paid.items()
        }
