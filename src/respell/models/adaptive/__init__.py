"""The default model: a noisy channel whose candidates improve during EM, and a ranker.

Start at `training.train` and at `model.AdaptiveModel`. `settings` and `storage` go with them, and
`conventions` learns where spaces and capitals go. The other modules, from the bottom up:

Words as arrays     alphabet, strings, tally, corpus, training_text
Modern language     vocabulary, lexicon, trie, spelling, endings, lookup
Edit models         contexts, edit_prior, edits, estimate, second_opinion
Candidates          beam, scoring, proposals, candidates
EM                  reading (the E-step), learning, usage, generative (what EM leaves)
Ranker              features, examples, ranker, ranker_training, ranking (its verdict on a text)
Splits and merges   shortlist, spacing_proposals, spacing_labels, splits, merges, phrases,
                    spacing (weighs them), respacing (decides)
Case                capitals, case_habits, recasing

`AdaptiveModel.normalize` needs all but the last two groups, and `read` needs those too.
docs/adaptive.md and docs/words.md explain the method.
"""
