# The only DAG: `dvc repro` and the Prefect flows both run it.
vars:
  - format: 1
  - code: .scriptgraph/code/scriptgraph  # a link to the installed package, so that an upgrade reruns what it changed

stages:
  link_code:
    desc: Link to the installed package
    cmd: scriptgraph stage link_code
    outs:
      - .scriptgraph/code:
          cache: false

  ingest_articles:
    desc: Articles to Parquet
    cmd: scriptgraph stage ingest_articles
    deps:
      - ${sources}/articles
      - ${code}/stages/ingest_articles.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/sources
    outs:
      - data/articles.parquet

  ingest_labelled:
    desc: Labelled videos to Parquet
    cmd: scriptgraph stage ingest_labelled
    deps:
      - ${sources}/labelled
      - ${code}/stages/ingest_labelled.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/sources
    outs:
      - data/labelled

  ingest_videos:
    desc: Captions and titles to Parquet
    cmd: scriptgraph stage ingest_videos
    deps:
      - ${sources}/captions
      - ${sources}/titles
      - ${code}/stages/ingest_videos.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/sources
    outs:
      - data/videos

  ingest_inbox:
    desc: New videos to Parquet
    cmd: scriptgraph stage ingest_inbox
    deps:
      - data/inbox
      - ${code}/stages/ingest_inbox.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/sources
    outs:
      - data/arrivals
      - reports/inbox.json:
          cache: false

  library:
    desc: Choose each task's articles, and clean and merge their steps
    cmd: scriptgraph stage library
    deps:
      - ${sources}/tasks.txt
      - overrides.yaml
      - data/articles.parquet
      - data/labelled
      - ${code}/stages/library.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/embedding
      - ${code}/library
      - ${code}/sources
      - ${code}/report/review.py
    params: [encoder, library]
    outs:
      - data/libraries.parquet
      - reports/review/libraries.txt:
          cache: false

  ground_labelled:
    desc: Match labels to steps
    cmd: scriptgraph stage ground_labelled
    deps:
      - overrides.yaml
      - data/labelled
      - data/libraries.parquet
      - ${code}/stages/ground_labelled.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/embedding
      - ${code}/library
      - ${code}/sources
      - ${code}/grounding/actions.py
      - ${code}/grounding/labels.py
      - ${code}/report/review.py
    params: [encoder, labels, library.never_together]
    outs:
      - data/grounded_labelled
      - reports/review/labels.txt:
          cache: false

  retrieve:
    desc: Find each task's videos by their titles
    cmd: scriptgraph stage retrieve
    deps:
      - overrides.yaml
      - data/libraries.parquet
      - data/videos
      - data/arrivals
      - ${code}/stages/retrieve.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/embedding
      - ${code}/sources
      - ${code}/grounding/retrieval.py
    params: [encoder.model, encoder.revision, retrieve]
    outs:
      - data/retrieved.parquet

  ground_narration:
    desc: Embed the retrieved videos' windows, and align them to the steps
    cmd: scriptgraph stage ground_narration
    deps:
      - data/grounded_labelled
      - data/retrieved.parquet
      - data/videos
      - data/arrivals
      - ${code}/stages/ground_narration.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/embedding
      - ${code}/grounding
      - ${code}/evaluation/split.py
    params: [encoder, narration, split]
    outs:
      - data/grounded_narration

  paths:
    desc: Join all videos' paths, and hold some out
    cmd: scriptgraph stage paths
    deps:
      - data/grounded_labelled
      - data/grounded_narration
      - data/retrieved.parquet
      - ${code}/stages/paths.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/sources
      - ${code}/evaluation/split.py
    params: [split]
    outs:
      - data/grounded
      - data/paths

  pretrain:
    desc: Train on narrated paths
    cmd: scriptgraph stage pretrain
    deps:
      - data/paths/train.narrated.jsonl
      - ${code}/stages/pretrain.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/models
      - ${code}/sources
    params: [train]
    outs:
      - models/pretrained

  finetune:
    desc: Train on labelled paths
    cmd: scriptgraph stage finetune
    deps:
      - data/paths/train.labelled.jsonl
      - data/paths/train.narrated.jsonl
      - models/pretrained
      - ${code}/stages/finetune.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/models
      - ${code}/sources
    params: [train]
    outs:
      - models/final
      - reports/loss.csv:
          cache: false

  decode:
    desc: Decode paths into adjacency matrices
    cmd: scriptgraph stage decode
    deps:
      - data/grounded
      - models/final
      - ${code}/stages/decode.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/embedding/cache.py
      - ${code}/models
      - ${code}/sources
      - ${code}/graphs/edges.py
      - ${code}/graphs/schema.py
    params: [decode.method, decode.samples, decode.beams]
    outs:
      - data/adjacency.parquet

  evaluate:
    desc: Predict the held-out paths
    cmd: scriptgraph stage evaluate
    deps:
      - data/grounded
      - models/final
      - ${code}/stages/evaluate.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/embedding/cache.py
      - ${code}/models
      - ${code}/sources
      - ${code}/evaluation/predictions.py
      - ${code}/evaluation/split.py
    params: [predict, split]
    outs:
      - data/evaluation

  report:
    desc: Cut the graphs, find relations, and write the metrics and the page
    cmd: scriptgraph stage report
    deps:
      - data/libraries.parquet
      - data/grounded
      - data/adjacency.parquet
      - data/evaluation
      - ${code}/stages/report.py
      - ${code}/core
      - ${code}/workspace
      - ${code}/embedding/cache.py
      - ${code}/evaluation
      - ${code}/graphs
      - ${code}/models
      - ${code}/report
      - ${code}/sources
    params: [decode.edge_threshold, decode.step_threshold, relations, split]
    outs:
      - data/published.json
      - reports/graphs
      - reports/index.html
    metrics:
      - reports/metrics.json:
          cache: false

plots:
  - loss:
      x: epoch
      y:
        reports/loss.csv: [loss, validation_loss]
      title: Loss in pretraining, then fine-tuning
