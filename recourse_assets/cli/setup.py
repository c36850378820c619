"""`recourse init`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recourse_assets.cli.common import ConfigOption, say, use_config


def init(
    table: Annotated[Path, Argument(help="A CSV, TSV, Parquet or xlsx file of past decisions.")],
    target: Annotated[str, Option(help="The column that holds the outcome.")],
    favourable: Annotated[str | None, Option(help="The outcome that people want.")] = None,
    name: Annotated[str | None, Option(help="The dataset's name. Default: the file's.")] = None,
    classifier: Annotated[Path | None, Option(help="Your saved model. Default: train one.")] = None,
    encoding: Annotated[str | None, Option(help="If not UTF-8: cp1252, utf-16, ...")] = None,
    delimiter: Annotated[str | None, Option(help="What separates the cells.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark: . or ,")] = None,
    percent: Annotated[str | None, Option(help="How to read 12%: see docs/files.md.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    config: ConfigOption = None,
) -> None:
    """Draft a recourse.toml for your own table. It never overwrites one."""
    from recourse_assets.datasets.drafting.draft import draft_config, write_draft

    use_config(config)
    named = os.environ.get("RECOURSE_CONFIG")
    path = Path(named or "recourse.toml")
    draft = draft_config(
        table,
        target=target,
        favourable=favourable,
        name=name,
        config_path=path,
        classifier=classifier,
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        percent=percent,
        sheet=sheet,
    )
    write_draft(draft, path)
    print("\n".join(draft.guesses))
    run = f"recourse run --config {path}" if named else "recourse run"
    say(f"\nWrote {path}. Next: `{run}`, then review the guesses in that file.")
