"""The small fitted models that stand on the reader and the encoder. CARD.md names their data."""
