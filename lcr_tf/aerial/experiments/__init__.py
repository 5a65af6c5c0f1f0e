"""The noise sweep and the ablation of LCR."""
