# The protocol of NCH (Tan et al., 2023), on the digits.
#
# Name your own data with --set datasets=...
# Queries and database items are hashed from all the views that they have, and
# the database is complete. A share of the training examples, of the queries, or
# of both lose a view. Each of the two views is lost equally often.
datasets: mfeat
methods: [kpm2h, pm2h, cca-itq, scm]
bits: [16, 32, 64, 128]
seeds: 5
pdr: [0, 0.1, 0.3, 0.5, 0.7, 0.9]
query_pdr: [0, 0.1, 0.3, 0.5, 0.7, 0.9, same]
query: 1+2
database: 1+2
metrics: map
tables:
  - {name: training, blocks: bits, columns: pdr, only: {query_pdr: 0}}
  - {name: queries, blocks: bits, columns: query_pdr, only: {pdr: 0, query_pdr: [0, 0.1, 0.3, 0.5, 0.7, 0.9]}}
  - {name: both, blocks: bits, columns: pdr, only: {query_pdr: same}}
figures: {name: both, x: pdr, panels: bits, only: {query_pdr: same}}
