"""The detector that needs no training: IR-MAD with a calibrated threshold."""
