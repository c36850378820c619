import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.costs.files import cost_from_bytes, load_cost
from recourse_assets_tests.costs.shop import FEATURES, draw_changes, fitted, shop

FIXTURES = Path(__file__).parent / "fixtures"
MODELS = ["effort", "mlp", "tree"]
IN_A_NEW_PROCESS = """
import json, sys
import pandas as pd
from recourse_assets.costs.files import load_cost
change = pd.read_parquet("before"), pd.read_parquet("after")
print(json.dumps([load_cost(name)(*change).tolist() for name in sys.argv[1:]]))
assert "torch" not in sys.modules
"""


def test_a_new_process_gives_the_same_numbers_without_torch():
    before, after = draw_changes(20, np.random.default_rng(0))
    before.to_parquet("before")
    after.to_parquet("after")
    for model in MODELS:
        fitted(model).save(model)
    printed = subprocess.check_output([sys.executable, "-c", IN_A_NEW_PROCESS, *MODELS])
    assert json.loads(printed) == [fitted(model)(before, after).tolist() for model in MODELS]


@pytest.mark.parametrize("model", MODELS)
def test_format_1_still_gives_its_numbers(model):
    known = pd.read_csv(FIXTURES / "format-1.csv")
    before, after = (known[[f"{s}.{name}" for name in FEATURES]] for s in ("from", "to"))
    cost = load_cost(FIXTURES / f"format-1-{model}.safetensors", shop())
    costs = cost(*(side.set_axis(list(FEATURES), axis=1) for side in (before, after)))
    np.testing.assert_allclose(costs, known[model], rtol=1e-4, atol=1e-5)


def test_newer_damaged_and_missing_files_are_refused():
    blob = fitted().to_bytes()
    assert cost_from_bytes(blob).to_bytes() == blob
    with pytest.raises(RecourseError, match=r"has format 2.*Upgrade"):
        cost_from_bytes(blob.replace(b'format_version\\": 1', b'format_version\\": 2'))
    for broken in (b"", b"not a model", blob[:-9], blob[:-1] + bytes([blob[-1] ^ 1])):
        with pytest.raises(RecourseError, match="damaged"):
            cost_from_bytes(broken)
    with pytest.raises(RecourseError, match="absent: can't read"):
        load_cost("absent")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"constant": {"kind": "integer"}}, "the model lacks 'constant'"),
        ({"years": {"kind": "real"}}, "'years' was integer and is now real"),
        ({"years": {"kind": "integer", "protected": True}}, "'years' is protected"),
        ({"grade": {"kind": "ordinal", "levels": ["top", "middle", "low"]}}, "levels of 'grade'"),
    ],
)
def test_a_pinned_model_must_fit_the_dataset(change, message):
    fitted().save("pinned")
    with pytest.raises(RecourseError, match=message):
        load_cost("pinned", shop(FEATURES | change))
