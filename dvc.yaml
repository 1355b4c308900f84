# The only DAG: `dvc repro` and the Prefect flows both run it.
# `scriptgraph upgrade` keeps scriptgraph's stages current, and leaves what you add.
vars:
  - format: 4
  - code: .scriptgraph/code/scriptgraph  # a link to the installed package

stages:
  link_code:
    desc: Link to the installed package
    cmd: scriptgraph stage link_code
    outs:
      - .scriptgraph/code:
          cache: false

  fingerprint:
    desc: Digest the code and the defaults that each stage uses, so that an upgrade reruns what it changed
    cmd: scriptgraph stage fingerprint
    deps:
      - ${code}
      - .scriptgraph/code/defaults.yaml
    outs:
      - .scriptgraph/fingerprints:
          cache: false

  ingest_articles:
    desc: Articles to Parquet
    cmd: scriptgraph stage ingest_articles
    deps:
      - ${sources}/articles
      - .scriptgraph/fingerprints/ingest_articles
    outs:
      - data/articles.parquet

  ingest_labelled:
    desc: Labelled videos to Parquet
    cmd: scriptgraph stage ingest_labelled
    deps:
      - ${sources}/labelled
      - .scriptgraph/fingerprints/ingest_labelled
    outs:
      - data/labelled

  ingest_videos:
    desc: Captions and titles to Parquet
    cmd: scriptgraph stage ingest_videos
    deps:
      - ${sources}/captions
      - ${sources}/titles
      - data/media
      - .scriptgraph/fingerprints/ingest_videos
    outs:
      - data/videos

  ingest_inbox:
    desc: New videos to Parquet
    cmd: scriptgraph stage ingest_inbox
    deps:
      - data/inbox
      - .scriptgraph/fingerprints/ingest_inbox
    outs:
      - data/arrivals
      - reports/inbox.json:
          cache: false

  transcribe:
    desc: Write down the speech of recordings that have no captions
    cmd: scriptgraph stage transcribe
    deps:
      - data/media
      - data/inbox
      - data/videos
      - data/arrivals
      - .scriptgraph/fingerprints/transcribe
    params:
      - speech
    outs:
      - data/transcripts
      - reports/speech.json:
          cache: false

  tasks:
    desc: Name the tasks
    cmd: scriptgraph stage tasks
    deps:
      - ${sources}/tasks.txt
      - overrides.yaml
      - data/articles.parquet
      - data/labelled
      - data/videos
      - data/arrivals
      - .scriptgraph/fingerprints/tasks
    params:
      - encoder
    outs:
      - data/tasks.parquet
      - data/members.parquet
      - reports/review/tasks.txt:
          cache: false

  library:
    desc: Make each task's steps from its articles and labels, and give them their ids
    cmd: scriptgraph stage library
    deps:
      - overrides.yaml
      - data/tasks.parquet
      - data/articles.parquet
      - data/labelled
      - .scriptgraph/fingerprints/library
    params:
      - encoder
      - library
      - labels
    outs:
      - data/libraries.parquet
      - reports/review/libraries.txt:
          cache: false
      - data/label_ids.json:
          cache: false
          persist: true

  ground_labelled:
    desc: Put the labelled videos on the steps
    cmd: scriptgraph stage ground_labelled
    deps:
      - overrides.yaml
      - data/labelled
      - data/libraries.parquet
      - .scriptgraph/fingerprints/ground_labelled
    outs:
      - data/grounded_labelled
      - reports/review/labels.txt:
          cache: false

  retrieve:
    desc: Find each task's narrated videos
    cmd: scriptgraph stage retrieve
    deps:
      - overrides.yaml
      - data/tasks.parquet
      - data/members.parquet
      - data/labelled
      - data/videos
      - data/arrivals
      - data/transcripts
      - .scriptgraph/fingerprints/retrieve
    params:
      - encoder.model
      - encoder.revision
      - encoder.prefix
      - retrieve
    outs:
      - data/retrieved.parquet

  split:
    desc: Hold some videos out of training
    cmd: scriptgraph stage split
    deps:
      - data/grounded_labelled
      - data/retrieved.parquet
      - .scriptgraph/fingerprints/split
    params:
      - split
    outs:
      - data/split.parquet

  discover:
    desc: Find in the narration the steps that no article gives
    cmd: scriptgraph stage discover
    deps:
      - overrides.yaml
      - data/libraries.parquet
      - data/retrieved.parquet
      - data/videos
      - data/arrivals
      - data/transcripts
      - .scriptgraph/fingerprints/discover
    params:
      - encoder
      - discover
      - library
      - narration.window_words
      - llm.model
      - llm.temperature
      - llm.words
    outs:
      - reports/review/discovered.txt:
          cache: false
      - data/discovered.json:
          cache: false

  ground_narration:
    desc: Read the retrieved videos' speech, and align it with the steps
    cmd: scriptgraph stage ground_narration
    deps:
      - data/libraries.parquet
      - data/discovered.json
      - data/retrieved.parquet
      - data/split.parquet
      - data/videos
      - data/arrivals
      - data/transcripts
      - .scriptgraph/fingerprints/ground_narration
    params:
      - encoder
      - narration
      - labels
      - llm.model
      - llm.temperature
      - llm.reads
      - llm.window_words
    outs:
      - data/grounded_narration

  paths:
    desc: Join all videos' evidence and paths
    cmd: scriptgraph stage paths
    deps:
      - overrides.yaml
      - data/libraries.parquet
      - data/discovered.json
      - data/retrieved.parquet
      - data/split.parquet
      - data/grounded_labelled
      - data/grounded_narration
      - data/videos
      - data/arrivals
      - data/transcripts
      - .scriptgraph/fingerprints/paths
    params:
      - encoder
      - narration
      - labels
      - llm.model
      - llm.temperature
      - llm.reads
      - llm.window_words
      - library.never_together
    outs:
      - data/grounded
      - data/paths
      - data/override_ids.json:
          cache: false
          persist: true

  pretrain:
    desc: Train on the narrated training paths
    cmd: scriptgraph stage pretrain
    deps:
      - data/paths/train.narrated.jsonl
      - .scriptgraph/fingerprints/pretrain
    params:
      - train
    outs:
      - models/pretrained

  finetune:
    desc: Train on the labelled training paths, for the model that is scored
    cmd: scriptgraph stage finetune
    deps:
      - data/paths/train.labelled.jsonl
      - data/paths/train.narrated.jsonl
      - models/pretrained
      - .scriptgraph/fingerprints/finetune
    params:
      - train
    outs:
      - models/scored
      - reports/loss.csv:
          cache: false

  refit:
    desc: Fit on every path, for the model to use
    cmd: scriptgraph stage refit
    deps:
      - data/paths
      - models/pretrained
      - models/scored
      - .scriptgraph/fingerprints/refit
    params:
      - train
      - refit
    outs:
      - models/final

  decode:
    desc: Decode paths into adjacency matrices
    cmd: scriptgraph stage decode
    deps:
      - models/final
      - models/scored
      - .scriptgraph/fingerprints/decode
    params:
      - decode.method
      - decode.samples
      - decode.beams
    outs:
      - data/adjacency.parquet

  evaluate:
    desc: Predict the held-out paths
    cmd: scriptgraph stage evaluate
    deps:
      - data/libraries.parquet
      - data/discovered.json
      - data/grounded
      - models/scored
      - .scriptgraph/fingerprints/evaluate
    params:
      - predict
    outs:
      - data/evaluation

  graph:
    desc: Fit each task's procedure, and write its graph
    cmd: scriptgraph stage graph
    deps:
      - data/libraries.parquet
      - data/discovered.json
      - data/grounded
      - data/adjacency.parquet
      - .scriptgraph/fingerprints/graph
    params:
      - decode.edge_threshold
      - decode.step_threshold
      - relations
    outs:
      - reports/graphs:
          persist: true

  report:
    desc: Write the metrics and the page
    cmd: scriptgraph stage report
    deps:
      - data/libraries.parquet
      - data/discovered.json
      - data/grounded
      - data/adjacency.parquet
      - reports/graphs
      - data/evaluation
      - .scriptgraph/fingerprints/report
    params:
      - decode.edge_threshold
      - decode.step_threshold
    outs:
      - data/published.json:
          persist: true
      - reports/index.html:
          persist: true
    metrics:
      - reports/metrics.json:
          cache: false

plots:
  - loss:
      x: epoch
      y:
        reports/loss.csv: [loss, validation_loss]
      title: Loss in pretraining, then fine-tuning
