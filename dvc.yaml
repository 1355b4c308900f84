# The only DAG: `dvc repro` and the Prefect flows both run it.
# `scriptgraph upgrade` keeps scriptgraph's stages current, and leaves what you add.
vars:
  - format: 4
stages:
  version:
    desc: Note for each stage the package's version, its weights, and the inputs as they are when the run starts
    cmd: scriptgraph stage version
    always_changed: true
    outs:
      - .scriptgraph/versions: {cache: false, persist: true}

  ingest:
    desc: Turn the sources' articles, labels, captions and titles into tables
    cmd: scriptgraph stage ingest
    deps:
      - .scriptgraph/versions/ingest
      - ${sources}/articles
      - ${sources}/labelled
      - ${sources}/captions
      - ${sources}/titles
      - data/media
    outs:
      - data/articles.parquet: {persist: true}
      - data/labelled: {persist: true}
      - data/videos: {persist: true}

  collect:
    desc: Take in the inbox, transcribe recordings, and name the tasks
    cmd: scriptgraph stage collect
    deps:
      - .scriptgraph/versions/collect
      - ${sources}/tasks.txt
      - overrides.yaml
      - data/inbox
      - data/media
      - data/articles.parquet
      - data/labelled
      - data/videos
    params: [speech, encoder]
    outs:
      - data/arrivals
      - data/tasks.parquet
      - data/members.parquet
      - data/recordings.json: {cache: false, persist: true}
      - reports/inbox.json: {cache: false}
      - reports/speech.json: {cache: false}
      - reports/review/tasks.txt: {cache: false, persist: true}
      - reports/review/.tasks: {cache: false, persist: true}

  library:
    desc: Make each task's step library from its articles and labels, and put the labelled videos on it
    cmd: scriptgraph stage library
    deps:
      - .scriptgraph/versions/library
      - overrides.yaml
      - data/tasks.parquet
      - data/articles.parquet
      - data/labelled
    params: [encoder, library, labels]
    outs:
      - data/libraries.parquet
      - data/label_ids.json: {cache: false, persist: true}
      - reports/review/libraries.txt: {cache: false, persist: true}
      - reports/review/labels.txt: {cache: false, persist: true}
      - reports/review/.libraries: {cache: false, persist: true}

  ground:
    desc: Retrieve each task's videos, ground them, apply the corrections, and fit the task's procedure
    cmd: scriptgraph stage ground
    deps:
      - .scriptgraph/versions/ground
      - overrides.yaml
      - data/videos
      - data/arrivals
      - data/members.parquet
      - data/libraries.parquet
      - ${sources}/captions  # these three for their pictures
      - data/inbox
      - data/media
    params: [encoder, pictures, llm, library, labels, retrieve, discover, narration, relations, split]
    outs:
      - data/grounded
      - data/grounded_narration
      - data/paths
      - data/discovered.json: {cache: false}
      - data/override_ids.json: {cache: false, persist: true}
      - reports/review/discovered.txt: {cache: false, persist: true}
      - reports/review/.discovered: {cache: false, persist: true}

  train:
    desc: Pretrain on narrated paths and fine-tune on labelled ones; then refit on every path, for the model to use
    cmd: scriptgraph stage train
    deps:
      - .scriptgraph/versions/train
      - data/paths
    params: [train, refit]
    outs:
      - models/pretrained: {persist: true}
      - models/scored: {persist: true}
      - models/final: {persist: true}
      - reports/loss.csv: {cache: false}

  decode:
    desc: Decode each task's paths into the weights of its graph's edges
    cmd: scriptgraph stage decode
    deps:
      - .scriptgraph/versions/decode
      - models/scored
      - models/final
    params: [decode.method, decode.samples, decode.beams]
    outs:
      - data/adjacency.parquet

  report:
    desc: Evaluate on the held-out videos, and write the graphs, the page and the metrics
    cmd: scriptgraph stage report
    deps:
      - .scriptgraph/versions/report
      - data/grounded
      - data/paths
      - data/adjacency.parquet
      - models/scored
    params: [decode, predict]
    outs:
      - data/evaluation
      - data/published.json: {persist: true}
      - reports/graphs: {persist: true}
      - reports/index.html: {persist: true}
      - reports/.written: {persist: true}
    metrics:
      - reports/metrics.json: {cache: false, persist: true}

plots:
  - loss:
      x: epoch
      y:
        reports/loss.csv: [loss, validation_loss]
      title: Loss in pretraining, then fine-tuning
