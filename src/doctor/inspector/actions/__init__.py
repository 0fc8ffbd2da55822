"""What holds automatic actions back: the brake, the pause and the dry run."""
