"""The report's files: the page, and the spreadsheets that it links in a folder beside it."""

from pathlib import Path

from recourse_assets.errors import RecourseError
from recourse_assets.storage.artifacts import Artifact
from recourse_assets.storage.atomic import write_atomically
from recourse_assets.storage.fingerprints import file_digest

ASSET, PAGE, FOLDER = "report", "report.html", "spreadsheets"
WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_SUBJECTS = ("plans", "chosen", "blind")


def spreadsheet_name(dataset: str, labeller: str, subject: str) -> str:
    return f"{dataset}.{labeller}.{subject}.xlsx"


def spreadsheets_in(home: Path) -> dict[str, Path]:
    """Those that a report has put there, by name."""
    patterns = (spreadsheet_name("*", "*", subject) for subject in _SUBJECTS)
    return {path.name: path for pattern in patterns for path in (home / FOLDER).glob(pattern)}


def copy_into(home: Path, report: Artifact) -> None:
    """Afterwards `home` holds this report's files, and no spreadsheet of an earlier one."""
    digests = report.manifest.digests
    try:
        for name, digest in digests.items():
            path = home / PAGE if name == PAGE else home / FOLDER / name
            if not path.is_file() or file_digest(path) != digest:
                write_atomically(path, report.file(name))
        for name, path in spreadsheets_in(home).items():
            if name not in digests:
                path.unlink(missing_ok=True)
    except PermissionError as error:
        raise RecourseError(
            f"The report can't be renewed: {error}. If a program has the file open, close it."
        ) from error
