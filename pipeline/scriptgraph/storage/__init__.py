"""What the package keeps on disk: whole writes, digests, the cache, format versions and pretrained models."""
