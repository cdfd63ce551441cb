"""Seeded texts with labelled personal data, made from the model-written templates in `tuning` and `held-apart`."""
