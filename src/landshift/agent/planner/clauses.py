"""Cutting a request into its steps, and leaving out the small talk around them."""

from collections.abc import Callable, Collection
from itertools import pairwise

from landshift.agent.planner.lexicon import Token
from landshift.agent.planner.phrases import combined
from landshift.agent.planner.query import KIND, STATE

Tokens = list[Token]

_DOING = {"act", "picture", "format", "why", "about"}
_ASKING = {"ask", "stat", "topic", "extreme", "linear", *STATE, *_DOING}
_OBJECTS = {"change", "noun", "linear", "about", "why", *KIND, *STATE}
_GLUE = {"join", "comma", "sentence", "link", "courtesy"}
_OPENERS = {"how", "what", "whats", "what's", "which", "where", "why", "who", "when", "whether"}
_REQUESTING = {"tell", "give", "make", "get", "put", "send", "can", "could", "if", "need", "want", "like", "know"}
_SPEAKING = {"i", "we", "my", "our"}
_OCCASIONS = {"this is", "it is", "for my", "for our", "for a", "for an", "as a", "as an", "not a", "not an"}
_PLACING = {"in", "on", "at", "within", "inside", "around", "across", "of", "from", "with", "for"}


def clauses(tokens: Tokens) -> list[Tokens]:
    steps: list[Tokens] = []
    remarks: Tokens = []
    sentences = [_cut(_without_idle_negation(part), _is_break) for part in _cut(tokens, lambda t: t.slot == "stop")]
    # Where all of it is about the speaker, that is the question.
    has_question = any(_is_question(segment) for sentence in sentences for segment in sentence)
    for sentence in sentences:
        own: list[Tokens] = []
        for segment in sentence:
            if has_question and not _is_question(segment) and _is_remark(segment, alone=len(sentence) == 1):
                remarks += segment
            elif own and not _starts_anew(own[-1], segment):
                own[-1] += _without_purpose(segment)
            else:
                own.append(_without_purpose(segment))
        # "The first image is a.tif. The second is b.tif."
        if steps and own and all(len([t for t in step if t.slot == "file"]) == 1 for step in (steps[-1], own[0])):
            steps[-1] += own.pop(0) if not _asks(steps[-1]) or _has(steps[-1], {"setting"}) else []
        steps += own
    meaningful = [step for step in steps if any(token.slot not in _GLUE for token in step)] or steps[:1]
    for step in meaningful[:1]:
        step += _bearing_on(step, remarks)
    return [combined([token for token in step if token.slot != "comma"]) for step in meaningful]


def _cut(tokens: Tokens, is_break: Callable[[Token], bool]) -> list[Tokens]:
    """A break begins the piece that follows it; a stop is dropped."""
    pieces: list[Tokens] = [[]]
    for token in tokens:
        if is_break(token) and not all(map(is_break, pieces[-1])):
            pieces.append([])
        pieces[-1] += [token] * (token.slot != "stop")
    return [piece for piece in pieces if piece]


def _is_break(token: Token) -> bool:
    return token.slot == "comma" or (token.slot == "join" and token.value != "or")


def _has(tokens: Tokens, slots: Collection[str]) -> bool:
    return any(token.slot in slots for token in tokens)


def _words(tokens: Tokens) -> list[str]:
    body = [token for token in tokens if token.slot not in ("comma", "join", "courtesy") or token.lead]
    return [word for token in body for word in (*token.lead, *token.typed.lower().split())]


def _asks(tokens: Tokens) -> bool:
    looks_for = _has(tokens, {"sentence"}) and _has(tokens, _OBJECTS)
    looks_for |= any(token[:2] == ("cover", "road") for token in tokens)
    return _has(tokens, _ASKING) or looks_for or bool(_OPENERS & set(_words(tokens)))


def _is_question(segment: Tokens) -> bool:
    words = _words(segment)
    if _is_about_the_speaker(words):
        wants = _REQUESTING & set(words) and _has(segment, {*_ASKING, *_OBJECTS})
        return bool(wants or _OPENERS & set(words))
    return _has(segment, {*_ASKING, *_OBJECTS, "side", "zone", "unit", "model"})


def _is_about_the_speaker(words: list[str]) -> bool:
    return bool(_SPEAKING & set(words[:1])) or " ".join(words[:2]) in _OCCASIONS


def _is_remark(segment: Tokens, *, alone: bool) -> bool:
    """About the speaker or the occasion; or an exclamation, such as "Splendid!"."""
    words = _words(segment)
    if _is_about_the_speaker(words):
        return not _has(segment, {"ask"}) or words[0] != "as"
    loose = [token for token in segment if token.slot not in _GLUE]
    placed = _PLACING & set(words) or _OPENERS & set(words) or any(t[:2] == ("link", "narrow") for t in segment)
    chatty = alone or all(token.lead for token in loose[:1]) or _has(segment, {"courtesy"})
    return (
        bool(loose)
        and all(token.slot == "unknown" for token in loose)
        and chatty
        and not placed
        and not _has(segment, {"join"})
    )


def _bearing_on(step: Tokens, remarks: Tokens) -> Tokens:
    """In "I look after Kibara. How much did it lose?" the remark says where."""
    slots = {"unit"} if _has(step, {"zone", "side"}) else {"unit", "zone"}
    slots |= set() if _has(step, _OBJECTS) else {"change", *KIND}
    if not any(token[:2] == ("link", "it") or _SPEAKING & set(token.lead[-1:]) for token in step) or _has(
        step, {"zone", "side"}
    ):
        return [
            token for token in remarks if token.slot in slots and not (token.slot == "unit" and _has(step, {"unit"}))
        ]
    # "There" may then be a place that is not known.
    return [
        t for t in remarks if t.slot in {*slots, "side"} or (t.slot in ("unknown", "foreign") and t.typed[:1].isupper())
    ]


def _without_idle_negation(tokens: Tokens) -> Tokens:
    """ "No, the south" negates nothing, and "loss, not gain" only repeats itself."""
    kept: Tokens = []
    for token, following in pairwise([*tokens, Token("stop")]):
        if token.typed.lower() == "no" and (following.slot in ("comma", "link") or "i" in following.lead):
            token = Token("link", "also")
        elif token.typed == "not" and kept and kept[-1].slot == "comma" and following.slot in (*KIND, "side", "zone"):
            token = token._replace(value="instead")
        kept.append(token)
    return kept


def _without_purpose(segment: Tokens) -> Tokens:
    """Words that cannot narrow the question: those of "for my yearly report", and the verb after "could you"."""
    kept, in_purpose = [], False
    for token in segment:
        begins = any(a == "for" and b in ("my", "our", "a", "an") for a, b in pairwise(token.lead))
        is_loose = token.slot in ("unknown", "foreign") or token[:2] == ("format", "html")
        in_purpose = is_loose and (begins or (in_purpose and not token.lead)) and not token.typed[:1].isupper()
        is_verb = token.slot == "unknown" and token.lead[-1:] in (("you",), ("i",), ("please",), ("kindly",))
        kept += [token] * (not in_purpose and not is_verb)
    return kept


def _starts_anew(step: Tokens, segment: Tokens) -> bool:
    """Otherwise the two share their qualifiers, as in "the area and the percentage of loss"."""
    body = [token for token in segment if not _is_break(token)]
    if not body or all(token.slot in _GLUE for token in step):
        return False
    if _has(step, {"file"}) and _has(body, {"file"}) and not _has(body, {"act"}):
        return False
    if any(token[:2] == ("join", "then") for token in segment):
        return True
    # "Loss in the north and gain in the south" is two questions.
    if all(_has(tokens, slots) for tokens in (step, body) for slots in ({"trend"}, {"side", "zone"})):
        return True
    if _has(step, {"trend"}) and _has(body, STATE) and not _has(body, {"not"}) and _has(segment, {"join"}):
        return True
    # "If this goes on, what will happen?"
    if {token[:2] for token in step if token.slot == "why"} & {token[:2] for token in body}:
        return False
    if not (_asks(step) and _asks(body)):
        # "Loss, gain and the number of patches"
        return _has(step, {"trend"}) and _has(segment, {"join"}) and _asks(body) and _has(body, {"noun", "picture"})
    if _has(step, {*_DOING, "model", "file"}) or _has(body, _DOING):
        return not (_has(step, {"format"}) and {token.slot for token in body} == {"format"})
    is_clause = _has(body, {"sentence"}) or bool((_OPENERS | _REQUESTING) & set(_words(body)))
    if not is_clause and any(_has(step[-1:], slots) and _has(body[:1], slots) for slots in (KIND, ("side", "zone"))):
        return False
    if not _has(step, {*_OBJECTS, "side", "zone"}):
        return is_clause and not _has(body, _OBJECTS)
    return (
        is_clause
        or _has(body, {*_OBJECTS, "extreme", "stat", "topic", "link"})
        or (_has(segment, {"join"}) and _has(body, {"ask"}))
    )
