# Every setting of every study. docs/research/params.md explains them.
# Use no YAML aliases here: `dvc exp run -S` silently ignores a setting inside one.

# The embedded synthetic corpus and tiny models. Every rule runs, offline.
demo:
  grid:
    - systems: [identity, lookup, hmm, adaptive]
      corpora: [demo]
      n: [0, 200]
    - systems: [norma-style, csmt-style, hmm+rerank, rnn, rnn+direct+rerank, direct]
      corpora: [demo]
      n: [200]
    - protocol: tang
      systems: [att-lstm, att-lstm+hybrid]
      corpora: [demo]
      n: [all]
    - protocol: review
      systems: [review]
      corpora: [demo]
      n: [0, 20]
  coverage: [demo]
  modern:
    collections: [demo]
    max_tokens: 100000
    rare_character: 0.0001
  candidates: {count: 150, frequency_log_base: 200}
  norma: {min_count: 1, longest_edit: 3, max_distance: 2.5}
  csmt:
    min_count: 1
    count_exponent: 0.5
    order: 6
    longest_phrase: 7
    translations: 8
    beam: 10
    tuning_rounds: 3
  word_lstm:
    vocabulary: 300
    embedding: 16
    hidden: 16
    layers: 1
    dropout: 0.1
    noise_samples: 32
    optimizer: adam
    learning_rate: 0.01
    clip: 5
    window: 16
    batch_size: 16
    steps: 100
  character_lstm:
    reads: spellings
    vocabulary: 40
    embedding: 16
    hidden: 32
    layers: 1
    dropout: 0
    noise_samples: null
    optimizer: adam
    learning_rate: 0.02
    clip: 5
    window: 16
    batch_size: 16
    steps: 100
  hmm:
    network: {embedding: 16, encoder: 16, decoder: 32}
    pretraining: {optimizer: adam, learning_rate: 0.02, batch_size: 32, epochs: 5, patience: 5}
    m_step: {optimizer: adam, learning_rate: 0.02, batch_size: 32, epochs: 3, patience: 3}
    iterations: 2
    portion: null
    restarts: 0
    unlabelled_weight: 0.8
    min_weight: 0.01
    lm_weight: 0.7
    unknown_letter_cost: 1.0
    propose_unchanged: true
    pruning: {keep: 10, margin: 10, warm_up_iterations: 2}
  rnn:
    network: {embedding: 16, encoder: 16, decoder: 32}
    pretraining: {optimizer: adam, learning_rate: 0.02, batch_size: 32, epochs: 5, patience: 5}
    m_step: {optimizer: adam, learning_rate: 0.02, batch_size: 32, epochs: 3, patience: 3}
    iterations: 2
    portion: null
    restarts: 0
    unlabelled_weight: 0.8
    min_weight: 0.01
    lm_weight: 0.7
    unknown_letter_cost: 1.0
    propose_unchanged: true
    pruning: {keep: 10, margin: 10, warm_up_iterations: 2}
    candidates: 50
    beam: 4
  rerank:
    hypotheses: 20
    pro: {draws: 500, kept: 50, min_gap: 0, epochs: 5}
  direct:
    network: {embedding: 16, encoder: 16, decoder: 32}
    schedule: {optimizer: adam, learning_rate: 0.02, batch_size: 32, epochs: 8, patience: 8}
    unlabelled_weight: 0.8
    portion: null
  generation:
    beam: 8
    pro: {draws: 500, kept: 7, min_gap: 0.05, epochs: 5}
  direct_candidates: {count: 2, ranking_weight: 0}
  nmt:
    recurrent:
      size:
        embedding: 16
        state: 32
        encoder_state: 16
        encoder_depth: 1
        decoder_depth: 1
        layer_norm: false
        dropout: 0
      training:
        learning_rate: 0.02
        warm_up: 20
        decay: linear
        batch_size: 32
        epochs: 15
        repeats: logarithm
        label_smoothing: 0.1
        clip: 5
        averaging: 1
        checkpoint_steps: 100
        patience: 3
    transformer:
      size: {embedding: 32, layers: 1, heads: 2, feed_forward: 32, dropout: 0}
      training:
        learning_rate: 0.005
        warm_up: 20
        decay: linear
        batch_size: 32
        epochs: 15
        repeats: logarithm
        label_smoothing: 0.1
        clip: 5
        averaging: 1
        checkpoint_steps: 100
        patience: 3
    beam: 5
  adaptive:
    model: {schedule: [1000, 1000, 1000]}
    adaptation: {}
    ranker: {units: 4, steps: 500, decay: 0.003}
    drills:
      corpora: [demo-drill]
      examples: 300
      conditions:
        - {modern: all, labels: 0, text: 1000}
        - {modern: all, labels: 200, text: 1000}

# What `all` builds: sized for CPUs, with its records committed.
benchmark:
  grid:
    - systems: [identity, lookup]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [0, 500, 1000, 2500, 5000, all]
    - systems:
        [hmm, hmm+rerank, hmm+direct+rerank, rnn, rnn+rerank, rnn+direct+rerank, direct]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [0, 500, 1000, 2500, 5000]
    - systems: [norma-style, csmt-style]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [500, 1000, 2500, 5000]
    - systems: [lookup, hmm, rnn, adaptive]
      corpora: [de, sl]
      n: [dict250, dict1000]
    - systems: [adaptive]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [0, 500, 1000, 2500, 5000, all]
    - systems: [adaptive]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [1000]
      seeds: [1, 2]
    # Where `direct` is well under the authors' figure.
    - systems: [direct@joint]
      corpora: [is]
      n: [0]
    - systems: [adaptive@wordfreq]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [1000]
    - systems: [adaptive@no-dev, adaptive@wordfreq-no-dev]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [0]
    - protocol: tang
      systems:
        [noatt-rnn, noatt-gru, noatt-lstm, att-rnn, att-gru, att-lstm, transformer,
         bpe-100, bpe-200, bpe-300, bpe-500, bpe-1000, bpe-5000,
         noatt-rnn+hybrid, noatt-gru+hybrid, noatt-lstm+hybrid,
         att-rnn+hybrid, att-gru+hybrid, att-lstm+hybrid, transformer+hybrid,
         bpe-100+hybrid, bpe-200+hybrid, bpe-300+hybrid, bpe-500+hybrid,
         bpe-1000+hybrid, bpe-5000+hybrid, csmt-style, adaptive]
      corpora: [de, hu, is, sv]
      n: [all]
    - protocol: tang
      systems: [att-rnn, att-gru, att-lstm, transformer]
      corpora: [sv]
      n: [all+27000, all+30000]
    - protocol: tang
      systems: [noatt-rnn@strict, noatt-gru@strict, noatt-lstm@strict]
      corpora: [is, sv]
      n: [all]
    # For the verdicts that rest on under half a point.
    - protocol: tang
      systems: [att-rnn, att-gru, att-lstm, transformer, bpe-100]
      corpora: [is]
      n: [all]
      seeds: [1, 2]
    - protocol: review
      systems: [review]
      corpora: [de, pt, sl]
      n: [0]
    - protocol: review
      systems: [review, frequent, random]
      corpora: [de, pt, sl]
      n: [100, 250, 500]
    - protocol: review
      systems: [random]
      corpora: [de, pt, sl]
      n: [1000]
    - protocol: review
      systems: [review@one-form]
      corpora: [de, pt, sl]
      n: [250]
    # The four open corpora. They stay out of the papers' means.
    - systems: [identity, lookup, adaptive]
      corpora: [en-kjv, fr, nl, pl]
      n: [0, 1000, all]
    - systems: [hmm]
      corpora: [en-kjv, fr, nl, pl]
      n: [0, 1000]
    # What a user gets. Only the packs of the second block's corpora have counted their pairs.
    - protocol: default
      systems: [adaptive, adaptive@no-pack]
      corpora: [de, es, hu, is, pt, sl, sv, en-kjv, fr, nl, pl]
      n: [0]
    - protocol: default
      systems: [adaptive@shipped]
      corpora: [de, sl, en-kjv, fr, nl, pl]
      n: [0]
    - protocol: default
      systems: [adaptive, adaptive@no-pack]
      corpora: [de, pt, sl]
      n: [1000]
    - protocol: default
      systems: [review, review@no-pack]
      corpora: [de, pt, sl]
      n: [250]
  coverage: [de, es, hu, is, pt, sl, sv]
  resplits:
    - {corpus: sv, train: 23000, dev: 4000}
    - {corpus: sv, train: 29400, dev: 600}
  modern:
    collections: [public]
    max_tokens: 20000000
    # Lower than the paper's, which would also drop letters of these languages' own alphabets.
    rare_character: 0.000001
  candidates: {count: 150, frequency_log_base: 200}
  norma: {min_count: 3, longest_edit: 3, max_distance: 2.5}
  csmt:
    min_count: 3
    count_exponent: 0.5
    order: 6
    longest_phrase: 7
    translations: 8
    beam: 10
    tuning_rounds: 3
  word_lstm:
    vocabulary: 20000
    embedding: 96
    hidden: 128
    layers: 1
    dropout: 0
    noise_samples: 128
    optimizer: adam
    learning_rate: 0.01
    clip: 5
    window: 16
    batch_size: 128
    steps: 2500
  character_lstm:
    reads: spellings
    vocabulary: 64
    embedding: 32
    hidden: 128
    layers: 1
    dropout: 0
    noise_samples: null
    optimizer: adam
    learning_rate: 0.015
    clip: 5
    window: 32
    batch_size: 64
    steps: 1200
  hmm:
    network: {embedding: 32, encoder: 48, decoder: 64}
    pretraining: {optimizer: adam, learning_rate: 0.01, batch_size: 64, epochs: 3, patience: 3}
    m_step: {optimizer: adam, learning_rate: 0.01, batch_size: 64, epochs: 2, patience: 2}
    iterations: 4
    portion: 25000
    restarts: 0
    unlabelled_weight: 0.8
    min_weight: 0.05
    lm_weight: 0.7
    unknown_letter_cost: 1.3
    propose_unchanged: true
    pruning: {keep: 10, margin: 10, warm_up_iterations: 3}
  rnn:
    network: {embedding: 32, encoder: 48, decoder: 64}
    pretraining: {optimizer: adam, learning_rate: 0.01, batch_size: 64, epochs: 3, patience: 3}
    m_step: {optimizer: adam, learning_rate: 0.01, batch_size: 64, epochs: 2, patience: 2}
    iterations: 4
    portion: 25000
    restarts: 0
    unlabelled_weight: 0.8
    min_weight: 0.05
    lm_weight: 0.7
    unknown_letter_cost: 1.3
    propose_unchanged: true
    pruning: {keep: 10, margin: 10, warm_up_iterations: 3}
    candidates: 50
    beam: 4
  rerank:
    hypotheses: 150
    pro: {draws: 2000, kept: 2000, min_gap: 0, epochs: 5}
  direct:
    network: {embedding: 32, encoder: 48, decoder: 64}
    schedule: {optimizer: adam, learning_rate: 0.015, batch_size: 64, epochs: 6, patience: 6}
    unlabelled_weight: 0.8
    portion: 40000
    count_exponent: 0.5
  generation:
    beam: 8
    pro: {draws: 500, kept: 7, min_gap: 0.05, epochs: 5}
  direct_candidates: {count: 2, ranking_weight: 6}
  nmt:
    recurrent:
      size:
        embedding: 64
        state: 160
        encoder_state: 80
        encoder_depth: 1
        decoder_depth: 2
        layer_norm: false
        dropout: 0
      training:
        optimizer: muon
        weight_decay: 0.05
        learning_rate: 0.007
        warm_up: 100
        decay: linear
        batch_size: 192
        sort_by: longer
        epochs: 12
        repeats: root
        label_smoothing: 0.1
        clip: 5
        averaging: 1
        checkpoint_steps: 1500
        patience: 8
    vanilla:
      size:
        embedding: 64
        state: 256
        encoder_state: 96
        encoder_depth: 1
        decoder_depth: 2
        layer_norm: true
        dropout: 0
      training:
        optimizer: muon
        weight_decay: 0.1
        learning_rate: 0.004
        warm_up: 100
        decay: linear
        batch_size: 192
        sort_by: longer
        epochs: 12
        repeats: root
        label_smoothing: 0.1
        clip: 5
        averaging: 1
        checkpoint_steps: 1500
        patience: 8
    transformer:
      size: {embedding: 96, layers: 2, heads: 4, feed_forward: 256, dropout: 0}
      training:
        optimizer: muon
        weight_decay: 0.1
        learning_rate: 0.004
        warm_up: 100
        decay: linear
        batch_size: 192
        sort_by: longer
        epochs: 21
        repeats: root
        label_smoothing: 0.1
        clip: 5
        averaging: 1
        checkpoint_steps: 1500
        patience: 8
    beam: 5
    noatt_attends: true
    fixed_context: true
  adaptive:
    # These two sections are the package's defaults.
    model:
      schedule: [1500, 1500, 2000, 3000, 6000, 12000]
      beam: 60
      candidates: 12
      concentration: 5.0
      discount: 0.5
      unlabelled_weight: 0.2
      direct_weight: 0.2
      frequency_penalty: 0.5
    adaptation: {steps: 400, prior_strength: 80}
    ranker: {units: 32, steps: 4000, decay: 0.001}
    drills:
      # Not is: its gold leaves many old spellings as they are, and the ranker would learn that.
      corpora: [de, es, hu, pt, sl, sv]
      examples: 6000
      conditions:
        - {modern: all, labels: 0, text: 40000}
        - {modern: all, labels: 1000, text: 30000}
        - {modern: all, labels: 5000, text: 10000}
        - {modern: all, labels: 50000, text: 0}
        - {modern: all, labels: 0, text: 10000, unchanged: 0.85, archaic: 0.05}
        - {modern: text, labels: 0, text: 5000, archaic: 0.03}
        - {modern: wordfreq, labels: 0, text: 20000}
        - {modern: wordfreq, labels: 0, text: 500}
        - {modern: wordfreq, labels: 0, text: 10000, unchanged: 0.75, archaic: 0.05}
        - {modern: wordfreq, labels: 0, text: 10000, unchanged: 0.9, archaic: 0.04}
        - {modern: wordfreq, labels: 0, text: 2000, unchanged: 0.98, archaic: 0.02}
        - {modern: wordfreq, labels: 100, text: 3000}
        - {modern: wordfreq, labels: 2000, text: 10000}

# The published sizes and schedules, for a GPU or a cluster.
paper:
  grid:
    - systems: [identity, lookup]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [0, 500, 1000, 2500, 5000]
    - systems:
        [hmm, hmm+rerank, hmm+direct+rerank, rnn, rnn+rerank, rnn+direct+rerank, direct]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [0, 500, 1000, 2500, 5000]
    - systems: [norma-style, csmt-style]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [500, 1000, 2500, 5000]
    - systems: [lookup, hmm, rnn]
      corpora: [de, sl]
      n: [dict250, dict1000]
    - protocol: tang
      systems:
        [noatt-rnn, noatt-gru, noatt-lstm, att-rnn, att-gru, att-lstm, transformer,
         bpe-100, bpe-200, bpe-300, bpe-500, bpe-1000, bpe-5000,
         noatt-rnn+hybrid, noatt-gru+hybrid, noatt-lstm+hybrid,
         att-rnn+hybrid, att-gru+hybrid, att-lstm+hybrid, transformer+hybrid,
         bpe-100+hybrid, bpe-200+hybrid, bpe-300+hybrid, bpe-500+hybrid,
         bpe-1000+hybrid, bpe-5000+hybrid, csmt-style, adaptive]
      corpora: [de, hu, is, sv]
      n: [all]
    - protocol: tang
      systems: [noatt-rnn@strict, noatt-gru@strict, noatt-lstm@strict]
      corpora: [de, hu, is, sv]
      n: [all]
    - protocol: tang
      systems: [att-rnn, att-gru, att-lstm, transformer]
      corpora: [sv]
      n: [all+27000, all+30000]
  coverage: [de, es, hu, is, pt, sl, sv]
  resplits:
    - {corpus: sv, train: 23000, dev: 4000}
    - {corpus: sv, train: 29400, dev: 600}
  modern:
    collections: [wikipedia]
    max_tokens: 1000000000
    rare_character: 0.0001
  candidates: {count: 150, frequency_log_base: 200}
  norma: {min_count: 3, longest_edit: 3, max_distance: 2.5}
  csmt:
    min_count: 3
    count_exponent: 0.5
    order: 6
    longest_phrase: 7
    translations: 8
    beam: 10
    tuning_rounds: 3
  word_lstm:
    vocabulary: 200000
    embedding: 400
    hidden: 1150
    layers: 3
    dropout: 0.5
    noise_samples: null
    optimizer: sgd
    learning_rate: 20
    clip: 0.25
    window: 80
    batch_size: 40
    steps: 500000
  character_lstm:
    reads: characters
    vocabulary: 200
    embedding: 100
    hidden: 1024
    layers: 1
    dropout: 0.25
    noise_samples: null
    optimizer: sgd
    learning_rate: 20
    clip: 0.25
    window: 200
    batch_size: 100
    steps: 200000
  hmm:
    network: {embedding: 100, encoder: 200, decoder: 200}
    pretraining: {optimizer: adadelta, learning_rate: 1.0, batch_size: 1, epochs: 50, patience: 15}
    m_step: {optimizer: adadelta, learning_rate: 1.0, batch_size: 20, epochs: 25, patience: 15}
    iterations: 15
    portion: null
    restarts: 15
    unlabelled_weight: 0.8
    min_weight: 0.01
    lm_weight: 0.4343  # 1 / ln 10: the authors add log10 LM scores to natural-log channel scores
    unknown_letter_cost: 0
    propose_unchanged: false
    pruning: null
  rnn:
    network: {embedding: 100, encoder: 200, decoder: 200}
    pretraining: {optimizer: adadelta, learning_rate: 1.0, batch_size: 1, epochs: 50, patience: 15}
    m_step: {optimizer: adadelta, learning_rate: 1.0, batch_size: 20, epochs: 25, patience: 15}
    iterations: 15
    portion: null
    restarts: 15
    unlabelled_weight: 0.8
    min_weight: 0.01
    lm_weight: 1.0
    unknown_letter_cost: 0
    propose_unchanged: false
    pruning: null
    candidates: 50
    beam: 4
  rerank:
    hypotheses: 150
    pro: {draws: 500, kept: 50, min_gap: 0, epochs: 5}
  direct:
    network: {embedding: 100, encoder: 200, decoder: 200}
    schedule: {optimizer: adadelta, learning_rate: 1.0, batch_size: 10, epochs: 60, patience: 15}
    unlabelled_weight: 0.8
    portion: null
  generation:
    beam: 8
    pro: {draws: 500, kept: 50, min_gap: 0.05, epochs: 5}
  direct_candidates: {count: 2, ranking_weight: 0}
  nmt:
    recurrent:
      size:
        embedding: 512
        state: 1024
        encoder_state: 1024
        encoder_depth: 6
        decoder_depth: 5
        layer_norm: true
        dropout: 0.1
      training:
        learning_rate: 0.0003
        warm_up: 16000
        decay: inverse-root
        batch_size: 1024
        epochs: 2000
        repeats: count
        label_smoothing: 0.1
        clip: 5
        averaging: 0.0001
        checkpoint_steps: 500
        patience: 8
    transformer:
      size: {embedding: 512, layers: 6, heads: 8, feed_forward: 2048, dropout: 0.1}
      training:
        learning_rate: 0.0003
        warm_up: 16000
        decay: inverse-root
        batch_size: 1024
        epochs: 2000
        repeats: count
        label_smoothing: 0.1
        clip: 5
        averaging: 0.0001
        checkpoint_steps: 500
        patience: 8
    beam: 5
    noatt_attends: true
  adaptive:
    model:
      schedule: [1500, 1500, 2000, 3000, 6000, 12000]
      beam: 60
      candidates: 12
      concentration: 5.0
      discount: 0.5
      unlabelled_weight: 0.2
      direct_weight: 0.2
      frequency_penalty: 0.5
    adaptation: {steps: 400, prior_strength: 80}
    ranker: {units: 32, steps: 4000, decay: 0.001}
    drills:
      # Not is: its gold leaves many old spellings as they are, and the ranker would learn that.
      corpora: [de, es, hu, pt, sl, sv]
      examples: 6000
      conditions:
        - {modern: all, labels: 0, text: 40000}
        - {modern: all, labels: 1000, text: 30000}
        - {modern: all, labels: 5000, text: 10000}
        - {modern: all, labels: 50000, text: 0}
        - {modern: all, labels: 0, text: 10000, unchanged: 0.85, archaic: 0.05}
        - {modern: text, labels: 0, text: 5000, archaic: 0.03}
        - {modern: wordfreq, labels: 0, text: 20000}
        - {modern: wordfreq, labels: 0, text: 500}
        - {modern: wordfreq, labels: 0, text: 10000, unchanged: 0.75, archaic: 0.05}
        - {modern: wordfreq, labels: 0, text: 10000, unchanged: 0.9, archaic: 0.04}
        - {modern: wordfreq, labels: 0, text: 2000, unchanged: 0.98, archaic: 0.02}
        - {modern: wordfreq, labels: 100, text: 3000}
        - {modern: wordfreq, labels: 2000, text: 10000}
