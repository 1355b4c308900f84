"""Which videos are held out."""

from hashlib import sha256


def is_held_out(video_id: str, train_share: float) -> bool:
    """Decided by the id alone, so that new videos move no old ones and a video has one side in every task."""
    return int.from_bytes(sha256(video_id.encode()).digest()[:8]) / 2**64 >= train_share
