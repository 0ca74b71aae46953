"""Settings that shrink each architecture to what a test can afford."""

SMALL = {
    "compact": {"blocks": [1, 1], "widths": [16, 16], "depths": [1, 1]},
    "unet-siamdiff": {"backbone": "resnet10t", "widths": [16, 16, 8, 8, 8]},
    "mambabcd-tiny": {"width": 16, "depths": [1, 1, 1, 1], "decoder_width": 16},
    "mambabcd-small": {"width": 16, "depths": [1, 1, 2, 1], "decoder_width": 8},
    "mambabcd-base": {"width": 24, "depths": [1, 1, 2, 1], "decoder_width": 8},
    "synercd": {"widths": [32, 32, 32, 32], "depths": [1, 1, 1, 1], "decoder_width": 32, "text_encoder": "none"},
    "mci": {"backbone": "resnet10t", "widths": [8, 8, 16], "layers": 1, "heads": 2},
}
