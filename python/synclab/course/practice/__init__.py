"""Checks a learner's own answers, once or at each save."""
