"""Follow-ups: a step that leans on the last one takes from it whatever it does not say itself."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from landshift.agent.planner.lexicon import Token
from landshift.agent.planner.quantities import Bound
from landshift.agent.planner.query import ASKS, GROUPING, KIND, PICK, PLACE, STATE, UNCLEAR, UNITS, Query

_LOWER_LIMITS = ("over", "at_least")
_DONE_ONCE = ("detect", "open", "inspect", "files", "similar")


def continued(query: Query, previous: Query | None) -> Query:
    if previous is None:
        return query
    if (ranked := _of_the_same_ranking(query, previous)) is not None:
        return ranked
    if not _leans(query):
        return query
    if previous.has("winner") and _is_about_the_winner(query):
        query, previous = query.without("group"), previous.without(*GROUPING, *PLACE, *PICK).plus(previous["winner"])
    if (
        previous.has(*PICK)
        and query.typed("link") in (["it"], ["that"])
        and query.typed("sentence") in (["is"], ["was"])
        and not query.has(*ASKS, *PICK, *UNITS, "versus")
    ):
        # "Is it in Kibara?" asks about that patch, and not for Kibara's own.
        return previous.without(*ASKS).plus([Token("group", "zone")] * query.has("zone"))
    follow = _FollowUp(_with_number_placed(query, previous), previous)
    groups = (follow.subject, follow.place, follow.filters, follow.pick, follow.request, follow.unclear)
    return follow.query.plus(token for group in groups for token in group())


def _leans(query: Query) -> bool:
    if query.has("about", "model", "file", "point", "threshold", "pixel_size") and not query.says("link", "also"):
        return False
    if query.has("link") or query.tokens[0].slot == "join":
        return True
    # The scene in "as a share of the scene" is no new subject.
    if not (query.less("noun", "scene") if query.has("share") else query).has(
        "change", "noun", "linear", *KIND, *STATE
    ):
        return not query.says("act", "caption", *_DONE_ONCE) and (query.has("each") or not query.has("group"))
    # A bare "gain?" or "how many patches?" follows on; "gain in the north" stands alone.
    bare_count = (
        query.says("ask", "count") and query.names_patches and not query.without("ask", "noun", "courtesy").tokens
    )
    return bare_count or not query.without(*KIND, "courtesy").tokens


def _of_the_same_ranking(query: Query, previous: Query) -> Query | None:
    """ "The top two", "the second" and "the last one" are of what was just ranked, be it zones or patches."""
    if previous.has("group") and query.has("first") and not query.without("first", "link", "join", "courtesy").tokens:
        return previous.without("winner", *PICK).plus(query.only("first"))
    if previous.has("group") or not previous.has(*PICK) or query.has("change", "degree", "extreme", *KIND, *PLACE):
        return None
    is_last = any(token.slot == "link" and "last" in token.lead for token in query.tokens)
    if is_last and previous.has("first"):
        query = query.plus([Token("skip", sum(previous["skip"]) + previous["first"][0] - 1)])
    elif not (query.has("skip") and query.says("group", "zone")):
        return None
    return query.plus([Token("noun", "patch"), *previous.only("extreme", "bound", "linear", *KIND, *PLACE)])


def _is_about_the_winner(query: Query) -> bool:
    """After "which zone lost the most?", "it" is that zone; but "chart it" is about the ranking."""
    points = bool({"it", "its", "there", "that one"} & set(query.typed("link"))) or any(
        token.slot == "link" and after.slot == "group" and not after.lead for token, after in pairwise(query.tokens)
    )
    asks_more = query.has("change", "stat", "topic", *KIND, *STATE) or query.of_patches
    return points and asks_more and not query.has("each", "degree", "versus", *PLACE)


def _with_number_placed(query: Query, previous: Query) -> Query:
    """In "make it 3", the number replaces the last one given."""
    if len(numbers := query["number"]) != 1:
        return query
    if previous.has("bound"):
        return query.without("number").plus([Token("bound", Bound("same", numbers[0], None))])
    for slot in ("first", "region", "threshold"):
        if previous.has(slot):
            return query.without("number").plus([Token(slot, numbers[0] if slot == "threshold" else int(numbers[0]))])
    return query


@dataclass(frozen=True)
class _FollowUp:
    """Each method gives the tokens that carry over, of one group of slots."""

    query: Query
    previous: Query

    def subject(self) -> Iterable[Token]:
        query, previous = self.query, self.previous
        if query.says("group", "class") and not self._refers:
            return previous.only("change")
        if not self._has_subject or (self._refers and not query.has(*KIND, *STATE)):
            of_patches = query.of_patches or query.has("stat", "topic") or query.says("ask", "count")
            previous = previous if self._stays_linear else previous.less("cover", "road")
            return previous.only("change", *KIND, *(() if of_patches else STATE))
        compared = previous.only("trend") if query.has("versus") and self._refers else ()
        if query.has("trend") and not query.has("cover", "hint"):
            return (*compared, *previous.less("cover", "burn", "road").only("cover"))
        return compared

    def place(self) -> Iterable[Token]:
        query, previous = self.query, self.previous
        regroups = query.less("group", "class").has("group") or (query.says("ask", "where") and not previous.has(*PICK))
        if self._widens or (query.says("noun", "scene") and not query.has("share")) or (regroups and not self._refers):
            return ()
        if not query.has(*PLACE):
            return previous.only(*PLACE)
        if query.has("versus") and len(query["side"] + query["zone"]) == 1:
            return previous.only(*(slot for slot in ("side", "zone") if query.has(slot)))
        narrows = query.says("link", "narrow") and query.has("side") and not query.has("zone")
        return previous.only(*["zone"] * narrows, *["cut"] * (query.has("side") and not query.has("cut")))

    def filters(self) -> Iterable[Token]:
        query, previous = self.query, self.previous
        if self._turns_away:
            return ()
        kept = [Token("noun", "patch")] * previous.names_patches
        if self._widens and not previous.has(*PLACE):
            return kept
        if self._stays_linear:
            kept += previous.only("linear")
        if not query.has("bound"):
            return [*kept, *previous.only("bound")]
        # "Of those, the ones under 10" narrows; "and under 10?" replaces.
        kept += [Token("last_bound", bound) for bound in previous["bound"][:1]]
        earlier = previous.only("bound") if query.says("link", "narrow") else ()
        return [*kept, *(token for token in earlier if all(_leaves_room(token.value, new) for new in query["bound"]))]

    def pick(self) -> Iterable[Token]:
        query, previous = self.query, self.previous
        if query.has("next"):
            passed = sum(previous["skip"]) + max(previous["first"], default=1)
            return [*previous.only("extreme", "first"), Token("skip", passed)]
        of_many = query.has("stat", "bound", "group") or query.says("ask", "count", "list")
        of_many |= query.says("whole", "all") and not query.says("link", "it")
        of_others = self._asks and (query.names_patches or query.has("why", "driver")) and not self._refers
        if self._turns_away or of_others or query.has("extreme", "region") or (of_many and not previous.has("first")):
            return ()
        return previous.only(*(("extreme",) if query.has(*PICK) else ("extreme", "first", "skip", "region")))

    def request(self) -> Iterable[Token]:
        query, previous = self.query, self.previous
        kept = [] if query.has(*UNITS) else list(previous.only(*UNITS))
        # "As a percentage" and "chart that" ask the same again, in another form.
        restates = not (self._has_subject or query.of_patches or query.has("stat", "topic"))
        restates &= set(query["ask"]) <= {"percent", "area", "which"}
        keeps_rows = not query.has("group") and (not query.has(*PLACE) or previous.says("group", "class"))
        if (restates or not self._asks) and keeps_rows and not (query.has(*KIND) and previous.says("group", "class")):
            kept += previous.only(*(slot for slot in GROUPING if not query.has(slot)))
            kept += previous.only("extreme") if previous.has("group") and not query.has("degree", *PICK) else ()
        if restates and query.has("ask") and previous.says("topic", "edge"):
            kept += previous.only("topic")
        if not self._asks and not (query.has(*STATE) and not previous.says("ask", "area", "percent")):
            asked = previous.less("act", *_DONE_ONCE)
            # "In hectares?" after a percentage asks for the area.
            kept += (asked.less("ask", "percent") if query.has("unit") else asked).only(*ASKS)
            kept += previous.only("model", "file") if previous.has("versus") and not query.has("model", "file") else ()
        elif query.has("extreme") and not query.has(*ASKS):
            kept += previous.less("ask", "count", "list").only("ask", "topic") if previous.has(*PICK) else ()
        return kept

    def unclear(self) -> Iterable[Token]:
        """ "And in the north?" is no clearer than the question that it follows, unless that was about the place."""
        if self.previous.has("why") or (not self._refers and (self._has_subject or self.query.names_patches)):
            return ()
        unclear = self.previous.only(*UNCLEAR)
        was_a_place = bool(unclear) and bool({"in", "for", "inside"} & set(unclear[0].lead))
        return () if was_a_place and self.query.has(*PLACE) else unclear

    @property
    def _refers(self) -> bool:
        return self.query.says("link", "it", "them", "narrow")

    @property
    def _stays_linear(self) -> bool:
        """After a question on roads, "how long?" is about them, and "the edge share" is not."""
        query = self.query
        return self._refers or not (query.names_patches or query.less("topic", "length").has("topic", "stat"))

    @property
    def _has_subject(self) -> bool:
        return self.query.has("change", *KIND, *STATE)

    @property
    def _asks(self) -> bool:
        return self.query.less("ask", "which").has(*ASKS, "extreme", "region", "first")

    @property
    def _widens(self) -> bool:
        """ "And overall?" """
        in_all = self.query.says("whole", "all") and not (self._asks or self._refers)
        return self.query.says("whole", "everywhere") or (in_all and self.previous.has(*PLACE))

    @property
    def _turns_away(self) -> bool:
        """From the patches, to a new question about ground."""
        return self.query.has(*STATE) or (
            self._asks and self._has_subject and not self._refers and not self.query.has("extreme")
        )


def _leaves_room(old: Bound, new: Bound) -> bool:
    is_lower = old.limit in _LOWER_LIMITS
    if new.limit == "same" or (new.limit in _LOWER_LIMITS) == is_lower:
        return False
    return (new.unit or old.unit) != old.unit or (new.value > old.value) == is_lower
