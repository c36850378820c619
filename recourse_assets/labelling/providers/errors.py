"""What an API's error object says, and whether any other request could escape it."""

import re

NO_CREDIT = "The account has no credit left. Add some, then run again."
SPEND_LIMIT = "The account has reached a spend limit. Raise it with the provider, then run again."
_FATAL = {
    401: "The API key was not accepted. Check {credentials}.",
    402: NO_CREDIT,
    403: "The API key may not do this. Check its permissions.",
    404: "The API doesn't know the model. Check the labeller's model and base_url.",
}
_STATUS_OF = {
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}
# These come as a plain bad request, or as a rate limit that no waiting lifts.
_OUT_OF_MONEY = {
    "credit[ _]balance": NO_CREDIT,
    "spend[ _]limit|api usage limit|insufficient_quota": SPEND_LIMIT,
}


def error_in(document: object) -> tuple[str, str]:
    """The type and message. Clouds and local servers each wrap them in their own way."""
    match document:
        case [first, *_]:
            return error_in(first)
        case {"error": dict(inner)}:
            return error_in(inner)
        case {"type": str(kind), "message": str(said)}:
            return kind, said
        case {"message": str(said)} | {"error": str(said)} | {"detail": str(said)}:
            return "api_error", said
    return "api_error", "no explanation was given"


def fatal_advice(document: object, credentials: str, status: int = 0) -> str | None:
    whole = repr(document).lower()  # the telling code may lie at any depth
    for pattern, advice in _OUT_OF_MONEY.items():
        if re.search(pattern, whole):
            return advice
    known = _FATAL.get(_STATUS_OF.get(error_in(document)[0], status))
    return known and known.format(credentials=credentials)
