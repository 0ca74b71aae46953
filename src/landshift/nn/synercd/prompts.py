"""The twelve prompts, their embeddings, and which one a pair gets."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from landshift.errors import ModelError

TEXT_WIDTH = 512
CLIP = "openai/clip-vit-base-patch32"

PROMPTS = tuple(
    f"This remote sensing image exhibits {extent} changes, with a change intensity of {intensity}."
    for extent in ("no significant", "slight", "moderate", "large-scale")
    for intensity in ("subtle", "medium", "severe")
)
_EXTENT_CUTS = (0.05, 0.2, 0.5)
_INTENSITY_CUTS = (10, 50)


def choose_prompts(before: Tensor, after: Tensor) -> Tensor:
    """Each sample's position in PROMPTS, from its own deepest features and no other's."""
    difference = (after.float() - before.float()).abs().flatten(1)
    intensity = difference.mean(1)
    extent = (difference > 0.1 * difference.std(1, keepdim=True)).float().mean(1)
    column = torch.stack([intensity >= cut for cut in _INTENSITY_CUTS]).long().sum(0)
    row = torch.stack([extent >= cut for cut in _EXTENT_CUTS]).long().sum(0)
    return row * (len(_INTENSITY_CUTS) + 1) + column


def plain_codes() -> Tensor:
    """Twelve unrelated unit vectors, for a network that has seen no text encoder."""
    return torch.eye(len(PROMPTS), TEXT_WIDTH)


@torch.no_grad()
def embed(prompts: Sequence[str], encoder: str) -> Tensor:
    """Unit vectors as (prompt, 512), from a model on Hugging Face or in a folder."""
    import transformers  # slow to import, and a trained network does without

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
        model = transformers.AutoModel.from_pretrained(encoder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"The text encoder {encoder} cannot be loaded ({str(error).splitlines()[0].rstrip('.')}). "
            "Name another with the setting text_encoder, such as sentence-transformers/all-MiniLM-L6-v2."
        ) from error

    def vector(prompt: str) -> Tensor:
        tokens = tokenizer(prompt, return_tensors="pt")
        if hasattr(model, "get_text_features"):
            return model.get_text_features(**tokens).pooler_output[0]
        return (
            (model.get_encoder() if model.config.is_encoder_decoder else model)(**tokens).last_hidden_state[0].mean(0)
        )

    table = functional.normalize(torch.stack([vector(prompt) for prompt in prompts]).float(), dim=1)
    if table.shape[1] > TEXT_WIDTH:  # twelve vectors need only twelve axes to keep all their angles
        table = torch.linalg.qr(table.T).R.T
    return functional.pad(table, (0, TEXT_WIDTH - table.shape[1]))
