"""Where each step lies in narration, by EM over a task's videos. docs/method.md has the model.

`emissions` scores one video's words, `posterior` is the E step, `statistics` the M step, and `fitting` alternates them.
`decoding` turns a posterior into verdicts.
"""
