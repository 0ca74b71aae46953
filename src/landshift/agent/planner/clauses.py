"""Cutting a request into its steps, and leaving out the small talk around them."""

from collections.abc import Callable

from landshift.agent.planner.lexicon import Token
from landshift.agent.planner.phrases import combined

ASKING = {"ask", "stat", "topic", "extreme", "act", "why", "about", "picture", "format", "state", "reason", "linear"}
_OBJECTS = {"change", "cover", "trend", "class", "noun", "state", "reason", "linear", "about", "why"}
_UNCLEAR = {"unknown", "foreign"}
_GLUE = {"join", "comma", "sentence", "link", "courtesy"}
_SPEAKERS = {"i", "we", "my", "our"}
_PLACING = {"in", "on", "at", "within", "inside", "around", "across", "for", "of", "from", "with", "to"}
_OPENERS = ("how", "what", "which", "where", "why", "who", "when")


def clauses(tokens: list[Token]) -> list[list[Token]]:
    found: list[list[Token]] = []
    held: list[Token] = []
    for sentence in _cut(tokens, lambda token: token.slot == "stop"):
        steps: list[list[Token]] = []
        for segment in map(_without_chatter, _cut(_with_lists_closed(sentence), _is_break)):
            if steps and not _starts_anew(steps[-1], segment):
                steps[-1] += segment
            else:
                steps.append(segment)
        for step in steps:
            # "I look after Kibara. How much did it lose?"
            if not _asks(step) and _is_statement(step):
                held += [token for token in step if token.slot not in _GLUE]
            else:
                found.append(combined([token for token in held + step if token.slot != "comma"]))
                held = []
    found += [combined(held)] * bool(held)
    meaningful = [step for step in found if any(token.slot not in (*_GLUE, "aside") for token in step)]
    return meaningful or found[:1]


def _cut(tokens: list[Token], is_break: Callable[[Token], bool]) -> list[list[Token]]:
    """A break begins the piece that follows it; a stop is dropped."""
    pieces: list[list[Token]] = [[]]
    for token in tokens:
        if is_break(token) and any(not is_break(earlier) for earlier in pieces[-1]):
            pieces.append([])
        pieces[-1] += [token] * (token.slot != "stop")
    return [piece for piece in pieces if piece]


def _is_break(token: Token) -> bool:
    return token.slot == "comma" or (token.slot == "join" and token.value != "or")


def _with_lists_closed(tokens: list[Token]) -> list[Token]:
    """ "No, the south" negates nothing, and "loss, not gain" only repeats itself."""
    kept: list[Token] = []
    for token, following in zip(tokens, [*tokens[1:], Token("stop")], strict=True):
        if (
            token[:2] == ("not", "not")
            and token.typed.lower() == "no"
            and (following.slot == "comma" or "i" in following.lead)
        ):
            token = Token("link", "also")
        elif (
            token[:2] == ("not", "not")
            and kept
            and kept[-1].slot == "comma"
            and following.slot in ("trend", "hint", "side")
        ):
            token = token._replace(value="instead")
        kept.append(token)
    return kept


def _without_chatter(segment: list[Token]) -> list[Token]:
    """Words that cannot narrow the question: those of a remark, of a purpose, and the verb after "could you"."""
    remark = not _asks(segment) and (_is_statement(segment) or not any(map(_could_narrow, segment)))
    kept, in_purpose = [], False
    for token in segment:
        purpose = any(
            a == "for" and b in ("my", "our", "a", "an") for a, b in zip(token.lead, token.lead[1:], strict=False)
        )
        is_loose = token.slot in _UNCLEAR or token[:2] in (("format", "html"), ("act", "caption"))
        in_purpose = is_loose and (purpose or (in_purpose and not token.lead))
        is_verb = token.slot == "unknown" and token.lead[-1:] in (("you",), ("i",), ("please",), ("kindly",))
        if remark and token.slot in (*_UNCLEAR, "driver", "why", "number", "not", "format"):
            named = token.typed[:1].isupper() and bool(_PLACING & set(token.lead[-2:]))
            kept += [token._replace(slot="aside")] * named
        elif not (in_purpose or is_verb):
            kept.append(token)
    return kept


def _could_narrow(token: Token) -> bool:
    """Anything but an exclamation, such as "Splendid!"."""
    return token.slot not in (*_GLUE, "unknown") or token.slot == "sentence" or bool(token.lead) or token.slot == "join"


def _is_statement(tokens: list[Token]) -> bool:
    """About the speaker, as in "I am writing a piece on logging"."""
    first = next((token for token in tokens if token.slot not in ("join", "comma", "courtesy")), None)
    wants = {
        "need",
        "want",
        "like",
        "mean",
        "meant",
        "interested",
        "know",
        "give",
        "tell",
        "wonder",
        "wondering",
        "care",
    }
    words = {word for token in tokens for word in token.lead}
    return bool(first and _SPEAKERS & set(first.lead[:2])) and not words & wants


def _asks(tokens: list[Token]) -> bool:
    weak = ("why", "format") if _is_statement(tokens) else ()
    return any(
        (token.slot in ASKING and token.slot not in weak) or token.typed.lower().startswith(_OPENERS)
        for token in tokens
    )


def _starts_anew(step: list[Token], segment: list[Token]) -> bool:
    """Otherwise the two share their qualifiers, as in "the area and the percentage of loss"."""
    body = [token for token in segment if not _is_break(token)]
    if not body or not any(token.slot not in _GLUE for token in step):
        return False
    if any(token[:2] == ("join", "then") for token in segment):
        return True
    opens = body[0].slot in ("sentence", "act") or body[0].typed.lower().startswith(_OPENERS)
    opens |= body[0].slot in ("ask", "picture", "versus") and not body[0].lead and _has(body, {"link", "noun"})
    opens |= bool({"tell", "give", "make", "get", "put", "send", "can", "could"} & set(body[0].lead))
    if _has(step, {"act", "picture", "format", "why", "about", "model", "file"}) and _asks(segment):
        return opens or not _has(body, {"format"})
    if _asks(step) and _asks(segment):
        return (opens and (_has(step, _OBJECTS) or not _has(body, _OBJECTS))) or (
            _has(step, _OBJECTS) and _has(body, _OBJECTS | {"extreme", "stat", "topic"})
        )
    # "Loss in the north and gain in the south" is two questions.
    both = ({"trend", "cover"}, {"side", "zone"})
    return all(_has(tokens, slots) for tokens in (step, body) for slots in both) and _has(step, {"trend"})


def _has(tokens: list[Token], slots: set[str]) -> bool:
    return any(token.slot in slots for token in tokens)
