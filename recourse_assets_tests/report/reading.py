"""Building small projects, and reading their reports as a person would."""

import re
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np

from recourse_assets.comparisons.pairs import side
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.recipes import materialise
from recourse_assets_tests.pipeline.steps import ASSETS, label, rebuilt
from recourse_assets_tests.workspace import loans

WITHOUT_LABELS = [*ASSETS[:2], *ASSETS[5:]]
WITHOUT_AUDIT = [asset for asset in WITHOUT_LABELS if asset != "metric_table"]
SCRIPT = "<script>document.title='run'</script>"
IMAGE = "_\"'><img src=x onerror=document.title='run'>"
FORMULA = "$\\frac{ 貯蓄 &amp; {{ 7*7 }}\x07 $"
LONG = "W" * 3000


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self._pieces = html, [], []
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._pieces.append(" " if tag in ("td", "th", "dd", "li") else "")

    def handle_data(self, data):
        if self.lasttag != "style":
            self._pieces.append(data)

    def every(self, tag):
        return [attributes for name, attributes in self.tags if name == tag]

    def plotted_text(self):
        drawings = [unquote(image["src"].partition(",")[2]) for image in self.every("img")]
        texts = (ElementTree.fromstring(each).iterfind(".//{*}text") for each in drawings)
        return [element.text for elements in texts for element in elements]

    def is_clean(self):
        return not re.search(r"\b(nan|None|inf|Damaged|Failed|Out of date)\b", self.text)


def write_report(workspace):
    return materialise(Partition(Project.open(workspace.config)), "report")


def read_report(workspace):
    write_report(workspace)
    return Page((workspace.home / "report.html").read_text("utf-8"))


def add_officer(workspace):
    """A labeller who finds saving harder the more one has saved, and the more one owes."""
    pairs = label(workspace.partition()).table("pairs")

    def effort(who):
        before, after = (side(pairs, f"{who}_{end}") for end in ("from", "to"))
        steps = (after[["savings", "debts"]] - before[["savings", "debts"]]).abs()
        saving = steps["savings"] * np.exp(before["savings"] / 20 + before["debts"] / 4) / 40
        return saving + steps["debts"] + 3 * (after["housing"] != before["housing"])

    answers = pairs.assign(harder=np.where(effort("a") > effort("b"), "a", "b"))
    workspace.write_table(answers, "officer.csv")
    workspace.set("labellers.officer", {"kind": "file", "path": "officer.csv"})


def build_hostile(workspace, *labellers):
    table = loans()
    table["sex"] = table["sex"].map({"male": IMAGE, "female": FORMULA})
    table["housing"] = table["housing"].map({"rents": SCRIPT, "owns": "$x$"})
    table["application"] = SCRIPT + table["application"]
    workspace.write_table(table)
    for key, value in {
        "description": SCRIPT + LONG,
        "group.advantaged": IMAGE,
        "features.savings.description": FORMULA,
        "features.debts.description": IMAGE + LONG,
        "features.housing.description": SCRIPT,
    }.items():
        workspace.set(f"datasets.loans.{key}", value)
    add_officer(workspace)
    for labeller in ("officer", *labellers):
        rebuilt(workspace.partition(labeller))
    failed = workspace.partition("l2")
    failed.project.artifacts.record_failure(failed.key("labelled_pairs"), f"`{SCRIPT}` {LONG}")
