"""Large models: where they are found, and the child process in which they run.

The child imports this package, so it imports nothing itself.
"""

LONGEST_JOB_S = 180
