"""`recourse cluster`, `recourse worker` and `recourse merge-labels`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from recourse_assets.cli.common import ConfigOption, open_project, say, use_config
from recourse_assets.cli.running import PortOption
from recourse_assets.errors import RecourseError
from recourse_assets.storage.locations import (
    BROKER,
    Locations,
    home_folder,
    read_as_url,
    sqlite_url,
)

MOST_WORKERS = 32
STORE_HELP = "An SQLite file or a Postgres URL. Default: the label store in use."


def cluster(
    workers: Annotated[int, Option(min=1, max=MOST_WORKERS, help="How many to start.")] = 2,
    port: PortOption = 3000,
    stop: Annotated[
        bool, Option("--stop", help="End this home's cluster, or clear up after a killed one.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Start Postgres, Redis, workers and the UI on this machine, until Ctrl-C."""
    from recourse_assets.defs.cluster.services import require_extras

    require_extras("celery", "postgres")
    from recourse_assets.config.project import load_config
    from recourse_assets.defs.cluster.local import LocalCluster
    from recourse_assets.pipeline.project import prepare_home

    prepare_home()
    local = LocalCluster(home_folder(), say)
    if stop:
        local.stop()
    else:
        use_config(config)
        load_config()
        local.serve(workers, port)
    say("The cluster has stopped, and the home's own label store has all that it bought.")


def worker(
    processes: Annotated[int, Option(min=1, help="How many steps to run at once.")] = 1,
    name: Annotated[str | None, Option(help="For logs. Default: the process's id.")] = None,
    config: ConfigOption = None,
) -> None:
    """Run the steps that come through $RECOURSE_BROKER, until Ctrl-C."""
    from recourse_assets.defs.cluster.services import require_services

    project = open_project(config)
    if not project.locations.broker:
        raise RecourseError(
            f"A worker needs a broker. Set {BROKER} to redis://:PASSWORD@HOST:PORT/0, or start "
            "everything on this machine with `recourse cluster`."
        )
    require_services(project.locations)
    from recourse_assets.defs.cluster.worker import work

    raise typer.Exit(work(project, name, processes, say))


def merge_labels(
    source: Annotated[str | None, Option("--from", help=STORE_HELP)] = None,
    target: Annotated[str | None, Option("--to", help=STORE_HELP)] = None,
    replace_references: Annotated[
        bool, Option("--replace-references", help="Where both have one, use the source's.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Add one label store's answers, references and spending to another. Safe to repeat."""
    from recourse_assets.labelling.store import LabelStore
    from recourse_assets.labelling.store.copying import merge
    from recourse_assets.pipeline.project import prepare_home

    use_config(config)
    if not (source or target):
        raise RecourseError("Name the other label store, with --from or --to.")
    prepare_home()
    source, target = _store_url(source), _store_url(target)
    file = source.removeprefix("sqlite:///")
    if file != source and not read_as_url(Path(file)).is_file():
        raise RecourseError(f"There is no label store at {file}. Name one with --from.")
    with LabelStore(source) as one, LabelStore(target) as other:
        merged = merge(one, other, replace_frozen=replace_references)
        say(
            f"{other.database.place} has gained {merged.requests:,} requests, "
            f"{merged.ratings:,} raters' answers and {merged.documents:,} references from "
            f"{one.database.place}."
        )


def _store_url(given: str | None) -> str:
    if not given:
        return Locations.from_environment().label_store
    return given if "://" in given else sqlite_url(Path(given))
