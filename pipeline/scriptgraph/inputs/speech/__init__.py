"""From recordings to captions, with faster-whisper."""
