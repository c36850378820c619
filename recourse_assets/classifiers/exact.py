"""From a model's estimator and preprocessing to its form, checked against the model itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recourse_assets.classifiers.columns import Columns
from recourse_assets.classifiers.folding import fold
from recourse_assets.classifiers.forms import FLOAT32_ERROR, Form
from recourse_assets.classifiers.guard import check_form
from recourse_assets.classifiers.links import IDENTITY, Affine, Link, Logistic
from recourse_assets.classifiers.outputs import Output
from recourse_assets.classifiers.pipelines import take_apart
from recourse_assets.classifiers.readers import reader_of
from recourse_assets.classifiers.scoring import Domain, predictor, score_within
from recourse_assets.classifiers.structure import Unreadable
from recourse_assets.classifiers.wiring import Wiring
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode

_SAMPLE_ROWS = 256
_TELLING_LOG_ODDS = 4.6  # further out, a probability says little about its margin's last digits


@dataclass(frozen=True, eq=False)
class ExactReading:
    """The fields of a `Scorer` that describe the model's structure."""

    form: Form | None = None
    link: Link = IDENTITY
    margin_error: float = 0.0
    score_error: float = 0.0
    why_opaque: str = ""


def read_exactly(
    model: Any, output: Output, wiring: Wiring, domain: Domain, data: Dataset
) -> ExactReading:
    try:
        return _read(model, output, wiring, domain, data)
    except Unreadable as error:
        return ExactReading(why_opaque=str(error))
    except Exception as error:
        # Readers lean on the libraries' internals, and a new version must cost only the proof.
        return ExactReading(why_opaque=f"reading it failed with {error!r}")


def _read(
    model: Any, output: Output, wiring: Wiring, domain: Domain, data: Dataset
) -> ExactReading:
    steps, estimator = take_apart(model)
    if len(classes := getattr(estimator, "classes_", (0, 1))) != 2:
        raise Unreadable(f"the model has {len(classes)} classes, and only two are read")
    structure = reader_of(estimator).structure(estimator)
    if not wiring.sources:
        raise Unreadable(wiring.why_untraced)
    form = fold(structure, Columns(steps, wiring, domain, data), output.flips)
    link = structure.link.mirrored() if output.flips else structure.link
    link = link.then(Affine(1.0, output.shift))
    predict = predictor(model, wiring, output)
    check_form(form, link, predict, domain, data)

    rows = np.nan_to_num(encode(data.reference.rows.head(_SAMPLE_ROWS), data.features))
    theirs = link.inverse(score_within(domain, predict, rows))
    squashed = Logistic() in link.stages
    telling = np.abs(theirs) < (_TELLING_LOG_ODDS if squashed else np.inf)
    error = form.rounding_error(rows[telling], theirs[telling])
    return ExactReading(form, link, error, min(2 * FLOAT32_ERROR, error) * squashed)
