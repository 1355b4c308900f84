"""Loading and running networks: the sentence encoder, the small fitted heads, and a language model's client."""
