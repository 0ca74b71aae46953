"""How often the embedded planner is right: python -m benchmarks.questions SET"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import landshift
from benchmarks.questions.marking import Answer, mark
from benchmarks.questions.oracle import Oracle
from benchmarks.questions.scene import make_result
from benchmarks.questions.sets import SETS, read_set
from landshift.agent.conversation import Conversation
from landshift.agent.session import Session
from landshift.agent.workspace import Workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--show", action="store_true", help="print each failure; a set that has been shown is spent")
    options = parser.parse_args()
    conversations, marks, all_right = read_set(options.set), Counter(), 0
    with tempfile.TemporaryDirectory() as folder:
        result = make_result(Path(folder))
        oracle = Oracle(result)
        for questions in conversations:
            session = Session(Workspace(Path(folder)))
            session.use_result(landshift.open_result(result))
            given = converse(Conversation(session), questions, oracle, show=options.show)
            marks.update(given)
            all_right += set(given) == {"right"}
    print(f"{options.set}: {marks['right']} of {marks.total()} right ({marks['right'] / marks.total():.1%})")
    print(f"declined: {marks['declined']}; wrong figure: {marks['wrong figure']}; otherwise missed: {marks['missed']}")
    print(f"conversations right throughout: {all_right} of {len(conversations)}")


def converse(conversation: Conversation, questions: list[tuple[str, str]], oracle: Oracle, *, show: bool) -> list[str]:
    marks = []
    for question, statement in questions:
        turn = conversation.ask(question)
        calls = " ".join(f"{call.tool}({call.arguments})" for call in turn.calls)
        suffixes = frozenset(path.suffix for path in turn.files if path.stat().st_size)
        marks.append(mark(Answer(turn.answer, calls, suffixes, turn.declined), statement, oracle))
        if show and marks[-1] != "right":
            asked = " → ".join(text for text, _ in questions[: len(marks)])
            print(f"[{marks[-1]}] {asked}\n  expected: {statement}\n  called: {calls}\n  answer: {turn.answer}\n")
    return marks


if __name__ == "__main__":
    main()
