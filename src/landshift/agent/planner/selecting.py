"""From a query's qualifiers to the arguments that choose change, ground and patches."""

from itertools import product
from typing import Any

import numpy as np

from landshift.agent.kinds import find_kind
from landshift.agent.planner.quantities import Bound
from landshift.agent.planner.query import Query
from landshift.agent.planner.replies import DeclinedError
from landshift.agent.session import Session
from landshift.analysis.stated import HECTARES_IN

Arguments = dict[str, Any]


def kinds(query: Query) -> list[str]:
    """Such as "forest loss": every cover with every trend."""
    covers, trends = query["cover"] or query["hint"], query["trend"]
    if "burn" in covers or query.has("severity"):
        covers, trends = ["burn"], [trend for trend in trends if trend != "loss"]
        return [f"{level} burn".strip() for level in query["severity"] or [""]] + trends
    if "forest" in covers:
        covers = [cover for cover in covers if cover != "vegetation"]
    if query.says("versus", "net") and len(trends) < 2:
        trends = ["loss", "gain"]
    if query.has("new") and query.has("cover") and (not trends or "building" in covers):
        trends = list(dict.fromkeys(["gain", *trends]))
    named = [
        "other" if trend == "other" else f"{cover} {trend}".strip()
        for cover, trend in product(covers or [""], trends or [""])
    ]
    return query["class"] or [name for name in dict.fromkeys(named) if name]


def grounds(query: Query) -> list[Arguments]:
    """One for each kind in each place."""
    common = query.argument("unit") | query.argument("cut")
    common |= {"outside": True} if query.has("outside") else {}
    axes = {"kind": kinds(query), "part": query["side"], "zone": query["zone"]}
    choices = [[(name, value) for value in values] for name, values in axes.items() if values]
    return [dict(chosen) | common for chosen in product(*choices)]


def limits(query: Query, session: Session) -> Arguments:
    """All in one unit: that of the first, of the last question's, or the map's own."""
    last = next(iter(query["last_bound"]), Bound("same", 0, None))
    bounds = [_resolved(bound, last, query, session) for bound in query["bound"]]
    if not bounds:
        return {}
    unit = bounds[0].unit or "ha"
    found: Arguments = {}
    for limit, value, own in bounds:
        if limit == "same" or limit in found or (own != unit and not {own, unit} <= HECTARES_IN.keys()):
            raise DeclinedError("I cannot apply those limits. Give a size to be over or under, or two to be between.")
        found[limit] = value if own == unit else value * HECTARES_IN[own or unit] / HECTARES_IN[unit]
    low, high = (
        next((found[name] for name in names if name in found), None)
        for names in (("over", "at_least"), ("under", "at_most"))
    )
    if low is not None and high is not None and low > high:
        raise DeclinedError("No size is within both of those limits. Ask about one at a time.")
    return found | ({} if unit == "ha" else {"size_unit": unit})


def _resolved(bound: Bound, last: Bound, query: Query, session: Session) -> Bound:
    own_unit = "ha" if session.survey.pixel_size_m else "px"
    if bound.unit in ("mean", "median"):
        survey = session.survey
        patches = survey.patches.where(
            np.isin(survey.patches["class"], find_kind(" and ".join(kinds(query)), survey.summary).values)
        )
        return Bound(bound.limit, float(getattr(np, bound.unit)(patches.area)) if len(patches) else 0, own_unit)
    stated = next((other.unit for other in query["bound"] if other.unit), None)
    return Bound(
        last.limit if bound.limit == "same" else bound.limit, bound.value, bound.unit or stated or last.unit or own_unit
    )


def picks(query: Query) -> list[Arguments]:
    """One for each of "the largest and the smallest"."""
    if query.has("region"):
        return [{"region": region} for region in query["region"]]
    orders = query["extreme"] or [{"most": "largest", "least": "smallest"}[degree] for degree in query["degree"]]
    if not orders and not query.has("first", "skip"):
        return [{"order": "smallest"} if query.says("order", "ascending") else {}]
    # "The largest patches" are several; "the largest of the patches" is one.
    several = any(
        t.value == "patch" and t.typed.endswith("s") and not t.typed.endswith("ous") and "of" not in t.lead
        for t in query.only("noun")
    )
    several &= len(orders) == 1 and not query.has("skip", "link", "join", "stat") and not query.says("ask", "count")
    first = max(query["first"], default=5 if several else 1)
    return [
        {"first": first} | ({"order": order} if order != "largest" else {}) | ({"skip": skip} if skip else {})
        for order, skip in product(orders or ["largest"], query["skip"] or [0])
    ]


def patch_choices(query: Query, session: Session, *, picked: bool = True) -> list[Arguments]:
    shared = limits(query, session) | ({"linear": True} if query.has("linear") else {})
    if shared.get("size_unit") == "%":
        raise DeclinedError("I cannot choose patches by a percentage. Give a size, in hectares or another unit.")
    return [ground | shared | pick for ground in grounds(query) for pick in (picks(query) if picked else [{}])]
