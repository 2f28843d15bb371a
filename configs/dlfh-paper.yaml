# DLFH on MIRFLICKR-25k, beside its authors' scores.
#
# It scores text queries on all 20,015 examples. It needs only the tags and the
# labels, which circulate as mirflickr25k-yall.mat and mirflickr25k-lall.mat.
# The tags are listed as both views. That is sound because DLFH's codes come
# from the labels alone. A text query is hashed by a regression from the tags,
# and searches the images' learned codes, so no image feature affects its score.
# The authors do not centre or scale the tags, so neither is done here.
datasets:
  - loader: file
    name: MIRFLICKR-25k
    views: [$HASHBENCH_DATA/mat/mirflickr25k-yall.mat, $HASHBENCH_DATA/mat/mirflickr25k-yall.mat]
    labels: $HASHBENCH_DATA/mat/mirflickr25k-lall.mat
    modalities: [I, T]
    queries: 2000
    centre: false
    scale: false
methods:
  - dlfh
  - {method: quoted, name: DLFH as published, scores: dlfh-paper.csv, cite: jiang2019discrete, supervised: true}
bits: [16, 32, 64]
seeds: 5
query: 2
database: unified
metrics: map
tables:
  - {name: table, columns: [bits], digits: 4}
figures: []
