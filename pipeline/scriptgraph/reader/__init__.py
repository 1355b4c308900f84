"""Do these words say this step, deny it, or neither? CARD.md says how the network was trained."""
