"""Time the chat's answers on an 8,192 px result against the yardstick: python -m benchmarks.chat"""

import argparse
import tempfile
import time
from pathlib import Path

import landshift
from benchmarks import scenes
from benchmarks.speed import timed, unit_seconds, with_places
from landshift.agent.conversation import Conversation
from landshift.agent.session import Session
from landshift.agent.workspace import Workspace

QUESTIONS = (
    "How many hectares changed?",
    "How much changed in the north-east?",
    "Which quarter has the most patches?",
    "List the five largest patches",
    "avarage size of the patchs over 500 m2 in the south",
    "What might happen next?",
    "Export the patches as CSV",
    "Draw the change over the image",
)


def main() -> None:
    parser = with_places(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--result", type=Path, help="a stored result; by default one is made, and kept with the inputs")
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds, on a busy machine")
    options = parser.parse_args()
    folder = options.result or options.inputs / "result-8192"
    if not folder.exists():
        options.inputs.mkdir(exist_ok=True)
        landshift.detect(*scenes.levir_mosaic(options.data, options.inputs, 8192), folder)
    unit, clock = unit_seconds(options), time.process_time if options.cpu else time.perf_counter
    print(f"U = {unit:.3f} s\n\n| Question | First, s | First, U | Again, U |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as out:
        for question in QUESTIONS:
            session = Session(Workspace(folder, out))
            session.use_result(landshift.open_result(folder))
            conversation, seconds = Conversation(session), []
            for _ in range(2):
                start = clock()
                assert not conversation.ask(question).declined
                seconds.append(clock() - start)
            print(f"| {question} | {seconds[0]:.3f} | {seconds[0] / unit:.2f} | {seconds[1] / unit:.2f} |", flush=True)
    whole = min(timed(["chat", folder, "--ask", QUESTIONS[0]])[0] for _ in range(options.runs))
    print(f"\n`chat --ask`, from the start of the process: {whole:.2f} s, {whole / unit:.2f} U")


if __name__ == "__main__":
    main()
