# Every setting of every study. docs/params.md explains them.

# The embedded synthetic corpus and tiny models. Every rule runs, offline.
demo:
  grid:
    - systems: [identity, lookup, hmm, adaptive]
      corpora: [demo]
      n: [0, 200]
  coverage: [demo]
  modern:
    collections: [demo]
    max_tokens: 100000
    rare_character: 0.0001
  candidates: {count: 150, frequency_log_base: 200}
  hmm:
    network: {embedding: 16, encoder: 16, decoder: 32}
    pretraining: {optimizer: adam, learning_rate: 0.02, batch_size: 32, epochs: 5, patience: 5}
    m_step: {optimizer: adam, learning_rate: 0.02, batch_size: 32, epochs: 3, patience: 3}
    iterations: 2
    restarts: 0
    unlabelled_weight: 0.8
    min_weight: 0.01
    lm_weight: 0.7
    unknown_letter_cost: 1.0
    propose_unchanged: true
    pruning: {keep: 10, margin: 10, warm_up_iterations: 2}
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
    - systems: [hmm]
      corpora: [de, is, sl, sv]
      n: [0, 1000]
    - systems: [adaptive]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [0, 500, 1000, 2500, 5000, all]
    - systems: [adaptive]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [1000]
      seeds: [1, 2]
    - systems: [adaptive@wordfreq]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [1000]
    - systems: [adaptive@no-dev, adaptive@wordfreq-no-dev]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [0]
  coverage: [de, es, hu, is, pt, sl, sv]
  modern:
    collections: [open-text, wikipedia]
    max_tokens: 20000000
    # Lower than the paper's, which would also drop letters of these languages' own alphabets.
    rare_character: 0.000001
  candidates: {count: 150, frequency_log_base: 200}
  hmm:
    network: {embedding: 32, encoder: 48, decoder: 64}
    pretraining: {optimizer: adam, learning_rate: 0.01, batch_size: 32, epochs: 10, patience: 5}
    m_step: {optimizer: adam, learning_rate: 0.01, batch_size: 64, epochs: 2, patience: 2}
    iterations: 5
    restarts: 0
    unlabelled_weight: 0.8
    min_weight: 0.05
    lm_weight: 0.7
    unknown_letter_cost: 1.3
    propose_unchanged: true
    pruning: {keep: 10, margin: 10, warm_up_iterations: 3}
  adaptive: &adaptive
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
    - systems: [identity, lookup, hmm]
      corpora: [de, es, hu, is, pt, sl, sv]
      n: [0, 500, 1000, 2500, 5000]
  coverage: [de, es, hu, is, pt, sl, sv]
  modern:
    collections: [wikipedia]
    max_tokens: 1000000000
    rare_character: 0.0001
  candidates: {count: 150, frequency_log_base: 200}
  hmm:
    network: {embedding: 100, encoder: 200, decoder: 200}
    pretraining: {optimizer: adadelta, learning_rate: 1.0, batch_size: 1, epochs: 50, patience: 15}
    m_step: {optimizer: adadelta, learning_rate: 1.0, batch_size: 20, epochs: 25, patience: 15}
    iterations: 15
    restarts: 15
    unlabelled_weight: 0.8
    min_weight: 0.01
    lm_weight: 0.4343  # 1 / ln 10: the authors add log10 LM scores to natural-log channel scores
    unknown_letter_cost: 0
    propose_unchanged: false
    pruning: null
  adaptive: *adaptive
