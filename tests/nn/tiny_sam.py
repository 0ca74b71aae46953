"""SAM and SAM 2 with a few channels and random weights, saved as transformers saves them."""

import pytest


def _randomised(net):
    """Their own initial weights give the same embedding everywhere, and no masks."""
    import torch

    torch.manual_seed(0)
    for name, tensor in net.state_dict().items():
        if "positional_embedding" in name:
            tensor.normal_()
        elif "norm" in name:
            tensor.normal_(float(name.endswith("weight")), 0.2)
        elif "pos" in name or tensor.ndim == 1:
            tensor.normal_(0, 0.1)
        else:
            tensor.normal_(0, tensor[0].numel() ** -0.5)
    for head in net.mask_decoder.output_hypernetworks_mlps:
        head.proj_out.weight.data *= 100  # sharp masks
    net.mask_decoder.iou_prediction_head.proj_out.bias.data += 3
    return net.eval()


def tiny_net(family):
    transformers = pytest.importorskip("transformers")
    decoder = {"hidden_size": 16, "mlp_dim": 16, "num_attention_heads": 2, "iou_head_hidden_dim": 16}
    shared = {"mask_decoder_config": decoder, "prompt_encoder_config": {"hidden_size": 16}}
    if family == "vit":
        vision = {"hidden_size": 16, "output_channels": 16, "num_hidden_layers": 2, "num_attention_heads": 1}
        vision |= {"global_attn_indexes": [1], "num_pos_feats": 8, "mlp_dim": 16}
        return _randomised(transformers.SamModel(transformers.SamConfig(vision_config=vision, **shared)))
    backbone = transformers.Sam2HieraDetConfig(
        hidden_size=4,
        embed_dim_per_stage=[4, 8, 16, 32],
        blocks_per_stage=[1, 1, 2, 2],
        num_attention_heads_per_stage=[1, 1, 2, 2],
        global_attention_blocks=[5],
    )
    vision = {"backbone_config": backbone, "backbone_channel_list": [32, 16, 8, 4], "fpn_hidden_size": 16}
    return _randomised(transformers.Sam2Model(transformers.Sam2Config(vision_config=vision, **shared)))
