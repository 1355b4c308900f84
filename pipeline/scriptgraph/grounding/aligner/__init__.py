"""Finding a task's steps in narration. docs/method.md has the equations, and CARD.md the fitted weights' data.

passages -> shortlist -> readings -> evidence -> locating (with ordering) -> hearing -> mentions,
for one video at a time. `learning` repeats that over a task's videos, and adds up in a `Tally` what they show.
"""
