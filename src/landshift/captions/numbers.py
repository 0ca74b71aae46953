"""Whether each number in a sentence is one of the map's, in the unit that the sentence gives it."""

import re

import numpy as np

from landshift.analysis.facts import Facts

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: value for value, word in enumerate([*_SMALL.split(), "seventeen", "eighteen", "nineteen"])}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS, 2)}
_NUMBER = re.compile(
    rf"(?P<digits>\d+(?:,\d{{3}})*(?:\.\d+)?|\.\d+)"
    rf"|\b(?P<words>(?:(?:{'|'.join(_TENS)}) )?(?:{'|'.join(_WORDS)}))\b"
    r"|\b(?:dozen|hundred|thousand|million)s?\b|\b(?:half|third|quarter|fifth|tenth)s? of\b"
)
_HECTARES_IN = {
    r"ha\b|hectare": 1,
    r"acre": 0.40468564224,
    r"km[2²]|(?:square|sq\.?) (?:km|kilomet)": 100,
    r"m[2²]|(?:square|sq\.?) (?:m\b|met)": 1e-4,
}
_COUNTED = r"(?:\w+ ){0,2}(?:patch|area|region|clearing|site|cluster|building|house|villa|home|structure)"
_MOST_ROUNDING = 0.15


def unmeasured_number(words: str, facts: Facts) -> str | None:
    """`words` is in lower case. A number may be rounded to the digits that it shows."""
    for said in _NUMBER.finditer(words):
        following = words[said.end() :].lstrip(" -")
        if said["digits"] == "2" and words[: said.start()].endswith((" m", " km")):
            continue
        true = np.array(_measured(following, facts), float)
        # "One" also serves as a pronoun.
        if said[0] == "one" and not re.match("|".join(["per ?cent", _COUNTED, *_HECTARES_IN]), following):
            continue
        if said["digits"]:
            whole, _, decimals = said["digits"].replace(",", "").partition(".")
            value = float(f"{whole}.{decimals}0")
            step = 10.0 ** (-len(decimals) if decimals else len(whole) - len(whole.rstrip("0") or "0"))
        else:
            value, step = sum(_WORDS[word] for word in said["words"].split()) if said["words"] else np.nan, 1
        if not (np.abs(true - value) <= np.minimum(step / 2, _MOST_ROUNDING * true) * (1 + 1e-9)).any():
            return f'says "{" ".join([said[0], *following.split()[:1]]).rstrip("., ")}", which is no figure of the map'
    return None


def _measured(unit: str, facts: Facts) -> list[float]:
    """The map's figures in the unit with which that text begins."""
    found = facts.found
    amounts = [found.changed, *(item for item in found.classes if item.px)]
    # A number that is followed by a class, as in "3 ha of vegetation gain", must be that class's.
    phrase = " ".join(re.split(r"[,;:(]|\b(?:and|with|while)\b", unit)[0].split()[:6])
    amounts = [
        item for item in amounts[1:] if item.name.replace("-", " ") in phrase and item.name != "changed"
    ] or amounts
    if re.match(r"%|per ?cent", unit):
        return [found.changed_percent]
    if re.match(r"px\b|pixel", unit):
        return [amount.px for amount in amounts]
    for pattern, hectares in _HECTARES_IN.items():
        if re.match(pattern, unit):
            return [amount.ha / hectares for amount in amounts if amount.ha is not None]
    return [found.regions] if re.match(_COUNTED, unit) else []
