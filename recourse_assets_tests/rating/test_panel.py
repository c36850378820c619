"""Who is asked what, and how answers are kept. Every answer here is simulated."""

from collections import Counter

import pytest

from recourse_assets.config.labellers import RatersLabeller
from recourse_assets.labelling.rating.panel import Panel
from recourse_assets.labelling.rating.questions import Question
from recourse_assets.labelling.store import LabelStore, database

pytestmark = pytest.mark.quick

QUESTIONS = [
    Question(kind="random", a_from={"x": 0}, a_to={"x": n}, b_from={"x": 1}, b_to={"x": 2})
    for n in range(1, 101)
]


@pytest.fixture
def store(tmp_path):
    with LabelStore(f"sqlite:///{tmp_path}/labels.db") as store:
        yield store


def panel_of(store, questions=QUESTIONS, **settings):
    labeller = RatersLabeller(kind="raters", raters=("p", "q", "r"), **settings)
    return Panel(labeller, questions, store.ratings("loans", "staff"))


def answer(panel, rater):
    question = panel.turn(rater).question
    panel.answer(rater, question.key, "a")
    return question


@pytest.mark.parametrize("order", ["pqr" * 20, "p" * 20 + "q" * 20 + "r" * 20])
def test_raters_share_about_the_stated_part_whether_they_come_together_or_in_turn(store, order):
    panel = panel_of(store)
    shown = [(rater, answer(panel, rater)) for rater in order]
    raters_a_pair = Counter(question.key for _, question in shown)
    for who in "pqr":
        own = {question.key for rater, question in shown if rater == who}
        assert len(own) == 20
        assert 5 <= sum(raters_a_pair[pair] > 1 for pair in own) <= 6
    assert 15 < sum(question.a_from == {"x": 0} for _, question in shown) < 45


def test_two_at_once_get_different_pairs_and_keep_them(store):
    panel = panel_of(store, overlap=0)
    first, second = panel.turn("p").question, panel.turn("q").question
    assert first.key != second.key
    answer(panel, "q")
    assert panel.turn("p").question == first


def test_with_full_overlap_two_at_once_answer_the_same_pairs(store):
    panel = panel_of(store, overlap=1)
    for _ in range(3):
        assert panel.turn("p").question.key == panel.turn("q").question.key
        answer(panel, "p")
        answer(panel, "q")


@pytest.mark.parametrize(("overlap", "answers"), [(0, 0), (1, 3)])
def test_the_pairs_run_out_though_one_was_left_open(store, overlap, answers):
    panel = panel_of(store, QUESTIONS[:3], overlap=overlap)
    panel.turn("r")
    for rater in "ppp" + "q" * answers:
        answer(panel, rater)
    assert panel.turn("p").question is panel.turn("q").question is None


def test_undo_asks_again_and_a_repeated_form_counts_once(store):
    panel = panel_of(store)
    first, second = answer(panel, "p"), answer(panel, "p")
    panel.answer("p", second.key, "b")
    assert [each.harder for each in panel.answers()] == ["a", "b"]
    for _ in range(2):
        panel.undo("p", second.key)
    question, answers = panel.turn("p")
    assert (question, [each.pair for each in answers]) == (second, [first.key])


def test_a_store_from_before_ratings_takes_them_and_keeps_what_it_had(tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path}/old.db"
    with monkeypatch.context() as earlier:
        earlier.setattr(database, "VERSION", "0002")
        with LabelStore(url) as old:
            old.freeze("key", "kept")
    with LabelStore(url) as store:
        answer(panel := panel_of(store), "p")
        assert (store.frozen("key"), len(panel.answers())) == ("kept", 1)
