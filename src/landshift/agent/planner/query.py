"""One step of a request as filled slots, and what a follow-up keeps of the step before."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from landshift.agent.planner.lexicon import Token

KIND = ("cover", "hint", "trend", "new", "severity", "class")
STATE = ("state", "reason")
PLACE = ("side", "cut", "zone", "outside")
PICK = ("extreme", "first", "skip", "region", "next")
GROUPING = ("group", "each", "versus", "degree", "order")
ASKS = ("ask", "stat", "topic", "act", "why", "about", "picture", "format", "share")
UNCLEAR = ("unknown", "foreign", "driver")
_UNITS = ("unit", "length_unit")


@dataclass(frozen=True)
class Query:
    tokens: tuple[Token, ...]

    def __getitem__(self, slot: str) -> list[Any]:
        """Its values, each once."""
        return list(dict.fromkeys(token.value for token in self.tokens if token.slot == slot))

    def argument(self, slot: str, name: str | None = None) -> dict[str, Any]:
        """Its value under that name, or nothing where it is empty."""
        return {name or slot: self[slot][0]} if self.has(slot) else {}

    def has(self, *slots: str) -> bool:
        return any(token.slot in slots for token in self.tokens)

    def says(self, slot: str, *values: Any) -> bool:
        return any(token.slot == slot and token.value in values for token in self.tokens)

    def only(self, *slots: str) -> tuple[Token, ...]:
        return tuple(token for token in self.tokens if token.slot in slots)

    def without(self, *slots: str) -> "Query":
        return Query(tuple(token for token in self.tokens if token.slot not in slots))

    def less(self, slot: str, *values: Any) -> "Query":
        return Query(tuple(token for token in self.tokens if token.slot != slot or token.value not in values))

    def plus(self, tokens: Iterable[Token]) -> "Query":
        return Query((*self.tokens, *tokens))

    @property
    def of_patches(self) -> bool:
        return self.says("noun", "patch") or self.has("bound", "linear", *PICK)


def understood(tokens: list[Token]) -> Query:
    """Settles the words whose sense depends on the rest of the step."""
    settled = []
    for at, token in enumerate(tokens):
        following = [later for later in tokens[at + 1 :] if later.slot not in ("whole", "link", "sentence")]
        if token[:2] == ("ask", "count"):
            counted = next(
                (t for t in following if t.slot in (*_UNITS, "noun", "group") or t[:2] == ("ask", "percent")), None
            )
            if counted and counted.slot in (*_UNITS, "ask") and "in" not in counted.lead:
                token = Token("topic", "length") if counted.slot == "length_unit" else Token("ask", "area")
        if token[:2] == ("ask", "percent") and following:
            whole = following[0]
            if "of" in (*whole.lead, token.typed.split()[-1]):
                settled.append(Token("share", _whole_of(whole, following[1:])))
        settled.append(token)
    query = Query(tuple(settled))
    # "Find" and "use" ask for a run only if nothing else is asked.
    if query.without("act").has(*ASKS, *PICK, *STATE, "bound", "linear", "group") or query.says("noun", "patch"):
        query = query.less("act", "detect")
    if query.without("act").has("stat", "topic", "why", "about", "group", "linear", *STATE, *PICK) or query.has("ask"):
        query = query.less("act", "caption")
    return query


def _whole_of(token: Token, rest: list[Token]) -> str:
    if token[:2] == ("cover", "forest") and not any(
        t.slot == "trend" and t.typed.endswith(("loss", "tion")) for t in rest[:1]
    ):
        return "forest"
    return "change" if token.slot == "change" else "kind" if token.slot in KIND else "observed"


def continued(query: Query, previous: Query | None) -> Query:
    """A step that leans on the last one takes from it whatever it does not say itself."""
    if previous is None or not _leans(query):
        return query
    refers = query.says("link", "it", "them") or query.says("link", "narrow")
    subject = query.has("change", *KIND, *STATE)
    own_ask = query.without("share").less("ask", "which").has(*ASKS) or query.has("extreme", "region", "first")
    anew = query.says("whole", "everywhere") or (query.says("whole", "all") and not own_ask and not refers)
    kept: list[Token] = []

    def keep(*slots: str) -> None:
        if not query.has(*slots):
            kept.extend(previous.only(*slots))

    of_what_was_seen = query.of_patches or query.has("stat", "topic") or query.says("ask", "count")
    if not subject or (refers and not query.has(*KIND, *STATE)):
        keep("change", *KIND, *(() if of_what_was_seen else STATE))
        kept += previous.only(*KIND) if subject else ()
    elif query.has("trend") and not query.has("cover", "hint"):
        kept += [token for token in previous.only("cover") if token.value != "burn"]
    regroups = any(value != "class" for value in query["group"]) or (
        query.says("ask", "where") and not previous.has(*PICK)
    )
    if not (anew or query.says("noun", "scene") or (regroups and not refers)):
        keep(*PLACE)
        if query.has("versus") and query.has("side", "zone"):
            kept += [token for token in previous.only("side", "zone") if query.has(token.slot)]
        elif query.has("side") and not query.has("cut"):
            kept += previous.only("cut")
    if query.has("versus") and query.has("trend") and refers:
        kept += previous.only("trend")
    if query.says("group", "class") and not refers:
        kept = [token for token in kept if token.slot not in KIND]
    if not query.has(*STATE) and not (own_ask and subject and not refers):
        if not (anew and not previous.has(*PLACE)):
            keep("linear")
            kept += _bounds_kept(query, previous)
        kept += [token for token in previous.only("noun") if token.value == "patch"]
        single = previous.has(*PICK) and not previous.has("first")
        of_many = query.has("stat", "bound") or query.says("ask", "count", "list") or query.says("whole", "all")
        if (
            not (single and of_many)
            and not query.has("extreme", "region")
            and not (own_ask and query.says("noun", "patch") and not refers)
        ):
            kept += previous.only(*(("extreme",) if query.has(*PICK) else PICK[:-1]))
        if query.has("next"):
            kept += [*previous.only("first"), Token("skip", sum(previous["skip"]) + max(previous["first"], default=1))]
    keep(*_UNITS)
    restates = not subject and not query.of_patches and set(query["ask"]) <= {"percent", "area", "which"}
    if not own_ask or (restates and not query.has("stat", "topic")):
        if not query.has(*PLACE, "group") or (previous.says("group", "class") and not query.has("group")):
            kept += [
                token for token in previous.only(*GROUPING) if not (token.slot == "degree" and query.has("degree"))
            ]
        if not query.has("act", "picture", "format"):
            kept += previous.only("topic") if not own_ask or previous.says("topic", "edge") else ()
    if not own_ask and not (query.has(*STATE) and not previous.says("ask", "area", "percent")):
        kept += previous.less("act", "detect", "open", "inspect", "files", "similar").only(
            *(slot for slot in ASKS if slot != "topic")
        )
        kept += previous.only("model", "file") if previous.has("versus") and not query.has("model", "file") else ()
    elif query.has("format") and not query.has("act"):
        kept += previous.only(*GROUPING)
    # "And in the north?" is no clearer than the question that it follows.
    unclear = [
        token for token in previous.only(*UNCLEAR) if not (query.has(*PLACE) and {"in", "for"} & set(token.lead))
    ]
    kept += unclear if not (subject or query.of_patches or previous.has("why")) else ()
    return query.plus(kept)


def _leans(query: Query) -> bool:
    if query.has("about", "model", "file", "point", "threshold", "pixel_size") and not query.says("link", "also"):
        return False
    if query.has("link") or query.tokens[0].slot == "join":
        return True
    named = [slots for slots in (("change", *KIND), STATE, ("noun",), ("linear",)) if query.has(*slots)]
    if not named:
        return not query.says("act", "caption", "detect", "files") and not query.has("group")
    # A bare "gain?" is a follow-up; "gain in the north" is a question of its own.
    return len(named) == 1 and query.has(*KIND) and not query.has("sentence", *ASKS, *PLACE, *PICK, *GROUPING, *_UNITS)


def _bounds_kept(query: Query, previous: Query) -> list[Token]:
    """ "Of those, the ones under 10" narrows; "and under 10?" replaces."""
    if not query.has("bound"):
        return list(previous.only("bound"))
    lower = {"over", "at_least"}
    kept = [Token("last_bound", bound) for bound in previous["bound"][:1]]
    for token in previous.only("bound") if query.says("link", "narrow") else ():
        is_lower = token.value.limit in lower
        if all(
            (new.limit in lower) != is_lower
            and (new.unit != token.value.unit or (new.value > token.value.value) == is_lower)
            for new in query["bound"]
        ):
            kept.append(token)
    return kept
