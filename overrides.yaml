# Corrections to the graphs. `scriptgraph review` writes them here, and you can too. For example:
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
#       pour egg: Crack the eggs into a bowl  # a step of the article, or new words
#     add: [Rest the batter]
#     reword: {Add flour: Sift in the flour}
#     drop: [Taste pancake]
#     required: [Add flour]
#     optional: [Add sugar]
#     order: [Add flour, Whisk mixture]
#     reject:
#       - {video: -6tnn1G1dRg, step: Flip pancake}
#   Descale the Office Kettle:
#     steps: [Fill it with vinegar and water, Boil it, Rinse it]  # needs no article
format: 1
tasks:
