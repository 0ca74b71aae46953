"""BERTScore (Zhang et al. 2020): F1 of greedily matched token embeddings, without weighting or rescaling."""

from collections.abc import Sequence
from functools import lru_cache

import torch
import transformers
from torch import Tensor
from torch.nn import functional

from landshift.errors import ModelError
from landshift.evaluation.captions.words import split_words

_LAYERS = {"roberta-large": 17, "roberta-base": 10, "bert-base-uncased": 9, "distilbert-base-uncased": 5}
"""The layers that its authors chose. Other models give their last."""


@torch.inference_mode()
def bertscores(sentences: Sequence[str], references: Sequence[Sequence[str]], model: str) -> list[float]:
    """Each sentence's F1 against its best reference. `model` is on Hugging Face or in a folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False, add_prefix_space=True)
        encoder = transformers.AutoModel.from_pretrained(model, trust_remote_code=False).eval()
    except (OSError, ValueError) as error:
        raise ModelError(
            f"The text encoder {model} cannot be loaded ({str(error).splitlines()[0].rstrip('.')}). "
            "Give --bertscore a model on Hugging Face, such as FacebookAI/roberta-large, or a folder."
        ) from error
    layer = _LAYERS.get(model.rpartition("/")[2], -1)

    @lru_cache(maxsize=256)
    def embed(sentence: str) -> Tensor:
        tokens = tokenizer(" ".join(split_words(sentence)), truncation=True, return_tensors="pt")
        return functional.normalize(encoder(**tokens, output_hidden_states=True).hidden_states[layer][0], dim=1)

    pairs = zip(sentences, references, strict=True)
    return [max(_f1(embed(sentence) @ embed(one).T) for one in given) for sentence, given in pairs]


def _f1(cosines: Tensor) -> float:
    """The marks at the start and end of a sentence can be matched, but need not be."""
    if min(cosines.shape) <= 2:
        return 0.0
    precision, recall = cosines[1:-1].amax(1).mean(), cosines[:, 1:-1].amax(0).mean()
    return float(2 * precision * recall / (precision + recall))
