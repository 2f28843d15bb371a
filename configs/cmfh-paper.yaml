# CMFH on Wiki, beside the scores in Table 1 of its paper.
#
# The paper draws 25% of the examples as queries, takes the mean of 25 runs, and
# searches the unified codes.
datasets:
  - {loader: wiki, queries: 0.25, scale: false}
methods:
  - cmfh
  - {method: quoted, name: CMFH as published, scores: cmfh-paper.csv, cite: ding2014collective}
bits: [16, 32, 64, 128]
seeds: 25
database: unified
metrics: map@50
tables:
  - {name: table, columns: [query, bits], digits: 4}
figures: []
