"""The commands, and how they end."""

import atexit
import gc
import os
import sys
import warnings
from functools import cache

import typer

from recourse_assets.cli import (
    advice,
    cluster,
    exporting,
    labelling,
    letters,
    models,
    rating,
    running,
    serving,
    setup,
    studies,
)
from recourse_assets.cli.common import MISTAKE, ConfigOption, say, use_config
from recourse_assets.errors import RecourseError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    running.run,
    running.ui,
    setup.init,
    advice.plan,
    advice.allocate,
    letters.letters,
    exporting.export,
    serving.serve,
    labelling.estimate,
    rating.rate,
    labelling.pairs,
    labelling.agreement,
    labelling.resample,
    models.check_labeller,
    models.relabel,
    studies.study,
    cluster.cluster,
    cluster.worker,
    cluster.merge_labels,
):
    app.command()(command)


@app.callback()
def recourse(config: ConfigOption = None) -> None:
    """Learn how hard changes are, find the easiest way to approval, and allocate help fairly."""
    use_config(config)


def main() -> None:
    # Threads that spin while they wait make training much slower beside any other work.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # The libraries make millions of lasting objects, which the default would scan over and over.
    gc.set_threshold(100_000)
    # A warning is about the user's model or table, not about a line of this package.
    say_once = cache(say)  # Each step that reads the model repeats its warnings.
    warnings.showwarning = lambda message, *where: say_once(f"Warning: {message}")
    atexit.register(gc.freeze)
    try:
        app(prog_name="recourse")
    except RecourseError as error:
        say(f"Error: {error}")
        sys.exit(MISTAKE)
    except OSError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except Exception as error:
        from sqlalchemy.exc import OperationalError

        if not isinstance(error, OperationalError):
            raise
        say(f"Error: a database can't be used ({error.orig}). Is the disk full, or a server down?")
        sys.exit(1)
