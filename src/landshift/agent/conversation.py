"""Questions and answers about one session."""

from landshift.agent.language.planner import LanguagePlanner
from landshift.agent.planner.planner import EmbeddedPlanner
from landshift.agent.session import Session
from landshift.agent.turn import Turn
from landshift.llm.text import printable

LONGEST_QUESTION = 2000


class Conversation:
    """Any thread may ask; questions are answered one at a time."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.turns: list[Turn] = []
        self._planner = LanguagePlanner(session, session.endpoint) if session.endpoint else EmbeddedPlanner(session)

    def ask(self, question: str) -> Turn:
        """What cannot be answered is declined in the answer.

        Raises:
            EndpointError: if the language model's server fails.
        """
        turn = Turn(printable(question[:LONGEST_QUESTION]))
        with self.session.lock:
            if len(question) > LONGEST_QUESTION:
                turn.answer, turn.declined = f"I cannot read over {LONGEST_QUESTION:,} characters at once.", True
            else:
                self._planner.answer(turn, question)
            # Names from files, and a model's words, may hold codes that a terminal would obey.
            turn.answer = "\n".join(map(printable, turn.answer.splitlines()))
            self.turns.append(turn)
        return turn

    def transcript(self) -> str:
        """As Markdown, in which everyone's words stay plain text."""
        blocks = ["# A conversation with landshift"]
        for turn in list(self.turns):
            said = [f"> {turn.question}", *(f"[{made}]" for made in turn.calls), *turn.answer.splitlines()]
            blocks += [f"## Question {len(blocks) // 2 + 1}", "\n".join(f"    {line}" for line in said)]
        return "\n\n".join(blocks) + "\n"
