# scriptgraph's parameters. After a change, `dvc repro` reruns the stages that read it.

sources: data/sample  # a folder with tasks.txt, articles/, captions/, titles/ and labelled/

device: auto  # where every network runs: cpu, cuda, mps, or auto for a GPU that works and otherwise the CPU

encoder:
  model: sentence-transformers/all-MiniLM-L6-v2  # a Sentence Transformers model: hub name or folder
  revision: main  # a commit here pins the model
  int8: true  # on a CPU, embed and read narration with 8-bit weights
  prefix: null  # put before every text, such as "query: " for e5; null takes the model's default prompt

speech:
  model: openai/whisper-small  # Whisper, in its own or faster-whisper's format: hub name or folder
  revision: main
  language: null  # that is spoken, such as en or es; null detects it
  translate: false  # write other languages down in English

pictures:
  model: facebook/dinov2-small  # the vision transformer that looks at recordings: hub name or folder; null looks at none
  revision: main
  min_videos: 5  # with a step surely heard, for narration to teach what steps look like; two labelled ones are enough

llm:  # a language model, which is optional; its key comes from OPENAI_API_KEY
  base_url: null  # a server that speaks OpenAI's chat protocol, such as http://127.0.0.1:8080/v1; transcripts are sent to it
  model: null  # its name there
  reads: true  # it reads narration, audits and remarks, in place of the trained reader
  words: true  # it drafts each video's steps, in place of the trained writer
  window_words: 3000  # a longer transcript is asked about in parts
  max_tokens: 4096  # of one answer, with the model's thoughts
  temperature: 0.0  # null sends none
  parallel: 4  # calls at once
  timeout: 300  # seconds for a call
  retries: 3

cluster:
  scheduler: null  # a Dask scheduler, such as tcp://127.0.0.1:8786; null works on this machine

library:
  keyword_share: 0.85  # share of the task's keywords that an article's title must hold
  relaxed_keyword_share: 0.75  # used instead when that finds fewer than `articles`
  articles: 10  # the most articles for a task
  topic_similarity: 0.8  # least cosine for an article whose title is not the task's own
  simplify: false  # the writer shortens an article's long steps
  edit_distance: 0.1  # steps nearer than this are one step, if the reader agrees
  paraphrase_similarity: 0.72  # the same for steps of different methods with a cosine above this
  never_together:  # a step naming a key must never be combined with one naming one of its values
    bleach: [ammonia, vinegar, lemon, acid, peroxide, alcohol]
    peroxide: [vinegar]

labels:
  method: ordered  # or `paper`: greedy matching, which drops the labels that it cannot match
  k1: 0.35  # `paper`: least cosine of a match
  confidence: 0.65  # `ordered`: the least chance at which a label is taken to be about a step of the article

retrieve:
  k2: 0.75  # least cosine between a video's title and the task

discover:
  max_videos: 12  # so many of a task's videos are drafted; beside an article or a list, four at most
  max_steps: 25  # of several videos' steps, the best supported are kept, and the log names the others
  add_to_articles: true  # offer the steps that many videos say and the article or list lacks; false only reports them

narration:
  method: joint  # or `paper`: each window goes to its nearest step
  stop_words: [subscribe, subscribed, subscribers, channel, sponsor, sponsored, patreon, instagram, facebook]  # `paper`: a cue with one is dropped
  window_words: 10  # `joint` cuts speech into passages of about so many words; `paper` grows each cue past this
  k3: 0.4  # `paper`: least cosine between a window and a step
  topic_similarity: 0.45  # `joint`: a video whose best passages are less like the steps is about something else
  presence: 0.5  # `joint`: a step less likely than this to have been done is skipped
  min_score: 0.25  # `joint`: a step that was not heard is inferred only at a moment at least this likely
  heard: 0.34  # `joint`: a step is heard, and quoted, where the words are at least this likely to say it
  denied: 0.4  # `joint`: it is denied where they are at least this likely to skip it or advise against it
  min_support: 0.15  # a further article's step is kept, and a found one offered, when this share of the videos say it
  max_steps: 20  # a further article's step must also be among so many best supported steps

split:
  train_share: 0.4  # by a hash of the video id; the other videos are held out for evaluation

train:
  model: bart  # bart, bart-paper or markov
  seed: 0
  markov:
    spread: 1.1  # prior standard deviation of the weights; smaller is smoother
    narrated_weight: 0.2  # worth of a narrated path in a task that has labelled ones too
  bart:
    checkpoint: facebook/bart-base  # hub name or folder
    revision: main
    spelling: pointer  # how the decoder writes a step: pointer (one position), text or marker
    normalise: allowed  # over the symbols that may come next, or over the whole `vocabulary`
    frozen: [embeddings, encoder]  # of: embeddings, encoder
    pretrain_epochs: 6
    epochs: 10
    patience: 4  # epochs without a better validation loss before stopping
    averaged_share: 0.6  # the weights of this last share of the epochs are averaged
    validation_share: 0.12  # paths set aside for stopping and for the mixture's weight
    learning_rate: 1.0e-4
    warmup_steps: 20  # updates, and at most two thirds of a run
    dropout: 0.0
    paths_per_tree: 40  # paths of one task that share an encoded library and a prefix tree
    batch: 1  # trees an update
    gpu_batch: 1  # the same on a GPU, in one padded pass; more is faster, and raises the learning rate to match
    path_loss: 0.1  # weight of the path-level contrastive loss; 0 leaves it out
    temperature: 0.1
    negatives: 6
    mixed_precision: true  # bf16 where the device has it
    mix: true  # mix with `markov`, by a weight fitted on the validation paths
  bart-paper:  # Zhou et al., appendix A.2
    checkpoint: facebook/bart-base
    revision: main
    spelling: text
    normalise: vocabulary
    frozen: []
    pretrain_epochs: 50
    epochs: 50  # the length of the paper's curriculum
    patience: 50
    averaged_share: 0.0
    validation_share: 0.0
    learning_rate: 2.0e-5
    warmup_steps: 1000
    dropout: 0.1
    paths_per_tree: 1
    batch: 32
    gpu_batch: 32
    path_loss: 0.1
    temperature: 0.1
    negatives: 6
    mixed_precision: false
    mix: false

refit:
  network: false  # for models/final, also train BART again on every path; `markov` always is

predict:
  beams: 8  # completions weighed against each other for a query

decode:
  method: sample  # or `beam`, the paper's; `bart-paper` always uses `beam`
  samples: 400
  beams: 40
  edge_threshold: 0.175  # an edge that no more than this share of paths take is cut
  step_threshold: 0.1  # a step that no more than this share of paths take is left out of the drawing

relations:
  min_videos: 4  # with fewer, a graph claims no relation and says so
  min_share: 0.1  # a relation is claimed when the 95% interval of its share lies above this

reground:
  cron: "0 * * * *"  # when `reground/new-videos` runs
  timezone: UTC  # of `cron`, such as Europe/Berlin
  retrain_share: 0.1  # it goes on to training once more than this share of the paths is new
