"""What a call may touch: its confinement, the protected and hidden paths, and `path` values."""
