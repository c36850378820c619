import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from recourse_assets_tests.browser import chromium_page
from recourse_assets_tests.system.processes import eventually, running_ui
from recourse_assets_tests.workspace import loans

pytestmark = pytest.mark.system

WORKSPACE = Path(__file__).parents[2] / "workspace.yaml"
PATIENCE_MS = 90_000


def test_a_user_sees_lineage_and_results_and_materialises_a_partition(workspace):
    assert workspace.recourse("run", "--labeller", "l1").code == 0
    workspace.write_table(loans(654))

    def dagster_dev(command, *options):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        variables = os.environ | {"DAGSTER_HOME": str(workspace.home / "dagster"), "PATH": path}
        arguments = ["dagster", "dev", "-w", WORKSPACE, *map(str, options)]
        return subprocess.Popen(arguments, env=variables, start_new_session=True)

    expect.set_options(timeout=PATIENCE_MS)
    with running_ui(dagster_dev) as ui, chromium_page(base_url=ui.url) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.route(lambda url: not url.startswith(ui.url), lambda route: route.abort())

        page.goto("/assets/recourse_plans?view=lineage&lineageScope=neighbors")
        for neighbour in ("cost_models", "classifier", "fairness_allocation"):
            expect(page.get_by_text(neighbour, exact=True).first).to_be_visible()

        page.goto("/assets/fairness_allocation?view=events")
        expect(page.get_by_role("row", name=re.compile(r"^people 600"))).to_be_visible()
        page.get_by_text("Show Markdown").click()
        picture = page.locator("img[src^='data:image/png']")
        eventually(lambda: picture.evaluate("image => image.naturalWidth"))

        page.goto("/assets/raw_dataset")
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_text("Select a partition").click()
        page.get_by_role("menuitem", name="loans").click()
        page.get_by_text("Partition selection").click()
        with page.expect_response(re.compile("op=Launch")):
            page.get_by_role("button", name="Launch").click()
        eventually(lambda: [r for r in ui.runs("__ASSET_JOB") if r["status"] == "SUCCESS"])

        page.goto("/assets/raw_dataset?view=events")
        expect(page.get_by_role("row", name="dagster/row_count 654")).to_be_visible()
        expect(page.get_by_role("row", name="preview").first).to_contain_text("housing")
