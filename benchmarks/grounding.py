"""Every grounding figure, beside the paper's rules."""

from benchmarks import labels, narration, retrieval

if __name__ == "__main__":
    narration.accuracy()
    labels.accuracy()
    retrieval.precision()
    narration.speed()
