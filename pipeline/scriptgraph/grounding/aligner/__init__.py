"""Where each step lies in narration, by EM over a task's videos. docs/reader.md has the model.

`emissions` scores one video's words, `posterior` is the E step, `statistics` the M step, and `task_model` alternates
them. `verdicts` turns a posterior into mentions and denials.
"""
