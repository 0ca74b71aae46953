"""A language model chooses the tools and words the answer. Its numbers are checked before anyone sees them."""

from typing import TYPE_CHECKING

from landshift.agent.language.numbers import unmeasured
from landshift.agent.language.prompt import Message, system_message, tool_list
from landshift.agent.language.requests import Request, requests_in
from landshift.agent.session import Session
from landshift.agent.turn import Call, Turn
from landshift.errors import EmptyReplyError, LandshiftError

if TYPE_CHECKING:
    from landshift.llm.endpoint import Endpoint

MOST_ROUNDS = 6
MOST_CALLS_A_ROUND = 8
_CORRECTIONS = 1
_TURNS_REMEMBERED = 4
_LONGEST_RESULT = 2000
_LONGEST_ANSWER = 4000


class LanguagePlanner:
    def __init__(self, session: Session, endpoint: "Endpoint") -> None:
        self._session, self._endpoint = session, endpoint
        self._history: list[tuple[list[Message], list[str]]] = []
        """Each earlier turn's messages, and what its tools said."""

    def answer(self, turn: Turn, question: str) -> None:
        messages: list[Message] = [{"role": "user", "content": question}]
        results: dict[str, str] = {}
        try:
            turn.answer, fault = self._converse(turn, messages, results)
        except EmptyReplyError:
            fault = "gave no answer"
        if fault:
            shown = "These are the tools' own words." if results else "Ask in other words, or without --endpoint."
            turn.answer = "\n".join([*results.values(), f"{self._endpoint.model} {fault}. {shown}"])
            turn.declined = not results
        elif not results and not any(past for _, past in self._history):
            turn.answer += (
                f"\nThese are {self._endpoint.model}'s own words: it called no tool, so nothing was measured."
            )
        worked = [message for message in messages[1:] if message["role"] == "tool" or "tool_calls" in message]
        remembered = [messages[0], *worked, {"role": "assistant", "content": turn.answer}]
        self._history = [*self._history, (remembered, list(results.values()))][-_TURNS_REMEMBERED:]

    def _converse(self, turn: Turn, messages: list[Message], results: dict[str, str]) -> tuple[str, str | None]:
        """The answer, or why there is none."""
        earlier = [message for past, _ in self._history for message in past]
        corrections, fault = 0, None
        for _ in range(MOST_ROUNDS):
            options = {"tools": tool_list(), "temperature": 0, "max_tokens": 1024}
            reply = self._endpoint.complete([system_message(self._session), *earlier, *messages], options)
            if requests := requests_in(reply)[:MOST_CALLS_A_ROUND]:
                messages.append({"role": "assistant", "content": "", "tool_calls": [r.as_sent() for r in requests]})
                messages += [
                    {"role": "tool", "tool_call_id": request.id, "content": self._result(turn, request, results)}
                    for request in requests
                ]
                continue
            answer = reply.words[:_LONGEST_ANSWER]
            measured = [*(text for _, past in self._history for text in past), *results.values()]
            faults = unmeasured(answer, measured, *self._names())
            if answer and not faults:
                return answer, None
            fault = "wrote a number that no tool returned, so its answer is not shown" if answer else "gave no answer"
            if (corrections := corrections + 1) > _CORRECTIONS:
                return "", fault
            complaint = f"No tool returned {', '.join(faults[:5])} for what you say it of. " * bool(faults)
            messages += [
                {"role": "assistant", "content": answer or "…"},
                {"role": "user", "content": f"{complaint}Call a tool, or answer with only the tools' figures."},
            ]
        return "", fault or f"came to no answer in {MOST_ROUNDS} rounds"

    def _result(self, turn: Turn, request: Request, results: dict[str, str]) -> str:
        if request.arguments is None:
            return "Error: the arguments must be one JSON object. Call the tool again."
        call = Call(request.name, request.arguments)
        # A model in a loop would otherwise write the same file in every round.
        if not turn.calls or call != turn.calls[-1]:
            try:
                results[str(call)] = turn.make(self._session, call).text
            except LandshiftError as error:
                return f"Error: {error}"[:_LONGEST_RESULT]
        return results[str(call)][:_LONGEST_RESULT]

    def _names(self) -> tuple[list[str], list[str]]:
        """Of the zones and the classes."""
        if self._session.result is None:
            return [], []
        survey = self._session.survey
        return survey.zone_names, [item.name for item in survey.summary.classes]
