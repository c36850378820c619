"""What the English words in a column's name or values suggest about it."""

import re


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def words(name: str) -> list[str]:
    """["m", "since", "last", "inq"] for "MSinceLastInq"."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def mentions(name: str, vocabulary: frozenset[str]) -> bool:
    """Whether `name` has one of the words. An entry that ends in * may be any part of a word."""
    found = words(name)
    return any(
        any(entry[:-1] in word for word in found) if entry.endswith("*") else entry in found
        for entry in vocabulary
    )


GOOD_OUTCOMES = _set("good approved approve accepted accept granted paid repaid passed hired")
UNKNOWN = _set("unknown unk missing unspecified ? - --")
SCALES = (
    ("very low", "low", "medium", "moderate", "high", "very high"),
    ("very poor", "poor", "fair", "good", "very good", "excellent"),
)

IDENTIFIER = _set("id uid uuid guid userid custid customerid clientid loanid key ref reference")
MAYBE_IDENTIFIER = _set("no nr number application applicant account customer client case row index")
PERSONAL_TEXT = _set("name surname firstname lastname email address street comment* note notes")
PERSONAL_NUMBER = _set("phone telephone mobile ssn iban passport zip zipcode postcode postal")
SCORE = _set("score prob proba probability pd pred prediction")
OF_A_SCORE = _set("model recorded production prod predicted of default bad good approval approve")

SEX = _set("sex gender male female")
ORIGIN = _set("race ethnic* nationality citizen* native foreign religio* white black hispan* asian")
OTHER_PROTECTED = _set("marital married marriage disab* pregnan* veteran birth* dob")
NOT_A_PERSONS_AGE = _set("account credit loan line file trade vehicle car property business")

ECONOMY = _set("idx euribor libor gdp cpi inflation unemployment")
HISTORY = _set("ever never previous prior past worst max hist* default* bankrupt* derog*")
ADVERSE_EVENT = _set(
    "delinq* delq* dlq* dpd late missed arrears pub public pubrec* chargeoff* charged collection* "
    "foreclos* reposs* lien liens judgment* judgement* ccj ccjs"
)
FAMILY = _set("children kids dependents dependants")
ONLY_RISES = _set(
    "since tenure seniority length experience oldest inc income salary saving* education"
)
ONLY_FALLS = _set("debt* mortgage* mortdue due amount amnt loanamt price inq* burden utili* dti")

RATIO = _set("ratio rate share fraction percent* pct perc per to dti ltv pti util*")
SUM = _set("total tot sum combined joint all")
DIFFERENCE = _set("net diff difference gap equity surplus remaining spare left disposable")
