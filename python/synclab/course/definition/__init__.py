"""What a course is: its exercises, their checks and their points."""
