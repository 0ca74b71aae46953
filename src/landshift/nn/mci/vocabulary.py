"""Words to tokens and back."""

from collections.abc import Callable, Iterable, Sequence

NULL, UNKNOWN, START, END = _MARKS = range(4)


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)
        self._tokens = {word: token for token, word in enumerate(words, len(_MARKS))}

    def __len__(self) -> int:
        return len(_MARKS) + len(self.words)

    def translation(self, replace: Callable[[str], str]) -> list[int]:
        """For each token, that of the word that replaces it."""
        return [*_MARKS, *(self._tokens.get(replace(word), UNKNOWN) for word in self.words)]

    def encode(self, words: Iterable[str]) -> list[int]:
        return [START, *(self._tokens.get(word, UNKNOWN) for word in words), END]

    def decode(self, tokens: Iterable[int]) -> str:
        return " ".join(self.words[token - len(_MARKS)] for token in tokens if token not in _MARKS)
