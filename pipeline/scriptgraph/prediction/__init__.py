"""Path models: what people do next, given what they have done."""
