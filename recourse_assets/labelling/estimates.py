"""What the answers that are still unpaid would cost."""

from dataclasses import dataclass

from recourse_assets.config.labellers import TOKENS_BY_EFFORT, TOKENS_FOR_ONE_CASE
from recourse_assets.labelling.accounts import spending_of
from recourse_assets.labelling.answers import stored_answers
from recourse_assets.labelling.prices import price_of, worst_case
from recourse_assets.labelling.questions import Questions
from recourse_assets.labelling.store import LabelStore

# Guesses, until the store holds replies to measure.
BYTES_A_TOKEN = 3.0
OUTPUT_TOKENS_A_CASE = 300
ANSWERS_TO_MEASURE = 20


@dataclass(frozen=True)
class Estimate:
    """`dollars` is the likely cost of the unpaid requests, and `most_dollars` their worst case.

    `reserved` is set aside for requests in flight. A free labeller has no `cap`.
    """

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0
    most_dollars: float = 0.0
    spent: float = 0.0
    reserved: float = 0.0
    cap: float | None = None


def estimate_questions(name: str, questions: Questions, store: LabelStore) -> Estimate:
    labeller = questions.labeller
    price = price_of(name, labeller)
    answers, used = stored_answers(questions, store)
    due = [key for key, answer in answers.items() if answer.is_due(labeller.attempts)]
    in_batches = store.batches.holding(due)
    packs = questions.packs([key for key in due if key not in in_batches])

    served = sum(answer.replies - answer.free_failures for answer in answers.values())
    if served >= ANSWERS_TO_MEASURE:
        share = sum(map(len, packs)) / served
        read, written = used.input_tokens * share, used.output_tokens * share
    else:
        read = sum(map(questions.prompt_bytes, packs)) / BYTES_A_TOKEN
        thinking = TOKENS_BY_EFFORT.get(labeller.effort, TOKENS_FOR_ONE_CASE) / TOKENS_FOR_ONE_CASE
        a_case = OUTPUT_TOKENS_A_CASE * thinking
        written = sum(min(a_case * len(pack), labeller.tokens_allowed(len(pack))) for pack in packs)
    spending, (surcharge, _) = spending_of(name, store), questions.provider.surcharges
    return Estimate(
        requests=len(packs),
        input_tokens=round(read),
        output_tokens=round(written),
        dollars=surcharge * price.of(read, written),
        most_dollars=float(sum(worst_case(price, questions, pack) for pack in packs)),
        spent=spending.spent,
        reserved=spending.reserved,
        cap=labeller.max_usd,
    )
