"""The default model: a noisy channel whose candidates improve during EM, and a ranker.

Start at `training.train` and at `model.AdaptiveModel`. From the bottom up:

settings            every number that a user may choose
text                the alphabet, word types, and counts over the training text
char_lm             the Pitman-Yor LM, and the character LM of modern words
lexicon             modern words, with their unigram, bigram and suffix-class LMs
edit_model          the contextual edit distance, and its M-step
beam, candidates    the search for a word's candidates, and their scores
em                  posteriors in context, and the loop that learns the noisy channel
features, ranker    the evidence on each candidate, and the network that weighs it
ranking             the final choice among a token's candidates
cache               the work on words, kept for the next time that they are met
truecasing          the case of each modern form
splits_and_merges   proposals to read tokens as more or fewer words
segmentation        the choice among those proposals
storage             the model folder
recipe              how the registry builds it

docs/research/adaptive.md explains the method.
"""
