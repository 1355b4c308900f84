# Corrections to what `dvc repro ground_labelled` shows in reports/review/. For example:
#
# tasks:
#   Make Pancakes:
#     articles:
#       pin: [How to Make Buttermilk Pancakes]
#       exclude: [How to Make Pancakes]
#     videos:
#       pin: [-6tnn1G1dRg]
#       exclude: [007]
#     labels:
#       pour egg: Crack the eggs into a bowl  # a step of the library, or new words
#   Descale the Office Kettle:
#     steps: [Fill it with vinegar and water, Boil it, Rinse it]  # needs no article
format: 1
tasks:
