"""The planner that needs no language model."""

from functools import lru_cache

from landshift.agent.kinds import UnmappedError
from landshift.agent.planner.clauses import clauses
from landshift.agent.planner.following import continued
from landshift.agent.planner.lexicon import Lexicon, Token
from landshift.agent.planner.query import Query
from landshift.agent.planner.replies import ABILITIES, COURTESIES, DeclinedError
from landshift.agent.planner.rules import calls
from landshift.agent.planner.senses import understood
from landshift.agent.session import Session
from landshift.agent.turn import Call, Turn
from landshift.errors import LandshiftError

MOST_STEPS = 12
MOST_CALLS = 40

_lexicon = lru_cache(maxsize=8)(Lexicon)


class EmbeddedPlanner:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._previous: Query | None = None

    def answer(self, turn: Turn, question: str) -> None:
        said: list[str] = []
        try:
            steps = clauses(self._lexicon().tokens(question)) or [[]]
        except LandshiftError as error:
            turn.answer, turn.declined = str(error), True
            return
        for tokens in steps[:MOST_STEPS]:
            query = understood(tokens)
            if query.has("courtesy") and not query.without("courtesy", "sentence", "link", "join", "noun").tokens:
                said.append(COURTESIES["help" if query.says("courtesy", "help") else query["courtesy"][0]])
                continue
            self._previous = query = continued(query, self._previous) if tokens else query
            try:
                said += self._step(turn, query)
            except DeclinedError as error:
                said, turn.declined = [*said, str(error), ABILITIES], True
            except LandshiftError as error:
                said.append(str(error) if "I cannot" in str(error) else f"I cannot do that. {error}")
                turn.declined = True
        if len(steps) > MOST_STEPS:
            said, turn.declined = [*said, "I cannot take more steps at once; ask the rest again."], True
        turn.answer = "\n".join(dict.fromkeys(said))

    def _step(self, turn: Turn, query: Query) -> list[str]:
        try:
            return self._all_or_nothing(turn, query)
        except UnmappedError:
            job, result = self._session.job, self._session.result
            about_plants = query.says("cover", "forest", "vegetation") or query.says("hint", "vegetation")
            if not (
                about_plants and job and job.model == "auto" and result and result.summary.model.name == "buildings"
            ):
                raise
        # Nobody chose that model, so the question chooses a better one. As with `auto`, that is never `forest`.
        made = turn.make(self._session, Call("detect", {"model": "spectral"}))
        return [
            "The buildings model does not look for that, so I ran spectral.",
            made.text,
            *self._all_or_nothing(turn, query.less("act", "detect")),
        ]

    def _all_or_nothing(self, turn: Turn, query: Query) -> list[str]:
        """Half of a step's figures could pass for its answer."""
        draft = Turn(turn.question)
        said: list[str] = []
        for call in calls(query, self._session):
            if [call] == (turn.calls + draft.calls)[-1:]:
                continue
            if len(said) == MOST_CALLS:
                raise DeclinedError("I cannot give so many figures at once. Ask for fewer.")
            said.append((outcome := draft.make(self._session, call)).text)
            if call.tool == "breakdown" and query.has("degree") and (rows := outcome.figures["rows"]):
                self._previous = query.plus(Token("winner", Token(*slot)) for slot in _slots_of(call, rows[0]["key"]))
        turn.calls += draft.calls
        turn.files += draft.files
        return said

    def _lexicon(self) -> Lexicon:
        session = self._session
        if session.result is None and not (session.job and "zones" in session.job.options):
            return _lexicon()
        survey = session.survey
        return _lexicon(tuple(survey.zone_names), tuple(item.name for item in survey.summary.classes))


def _slots_of(breakdown: Call, key: str) -> list[tuple[str, str]]:
    by = breakdown.arguments["by"]
    return [(by, key)] if by in ("zone", "class") else [("side", key), *[("cut", by)] * (by in ("third", "ninth"))]
