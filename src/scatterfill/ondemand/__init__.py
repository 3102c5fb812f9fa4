"""Models for set-ups that no study has trained for: simulated, trained and cached when first needed."""
