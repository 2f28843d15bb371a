# The methods for missing views, beside the best others.
#
# In turn, 50%, 30% and 10% of the training examples are complete. This config
# needs PyTorch. NCH, GCIMH and CICH are narrower than their authors' networks,
# so that they run on a laptop.
# The table `heldout` searches the test set. The papers search the training set
# instead, in three ways. The table `whole` searches all of it, as EGICH does.
# The table `observed` searches the examples that had the view in training, as
# CICH does. The table `fused` hashes both views together, as NCH and GCIMH do.
datasets: mfeat
methods:
  - uapmh
  - cca-itq
  - pm2h
  - kpm2h
  - {method: nch, width: 512}
  - {method: gcimh, width: 512}
  - {method: cich, width: 256}
  - egich
  - batch
  - amsh
  - plh
pdr: [0.5, 0.7, 0.9]
seeds: 3
query: [1, 2, 1+2]
database: [heldout, cross, 1+2]
database_pdr: [0, same]
metrics: map
tables:
  - {name: heldout, columns: [query, pdr], only: {database: heldout, database_pdr: 0}}
  - {name: whole, columns: [query, pdr], only: {database: cross, database_pdr: 0}}
  - {name: observed, columns: [query, pdr], only: {database: cross, database_pdr: same}}
  - {name: fused, columns: [query, pdr], only: {database: 1+2, database_pdr: 0}}
figures: []
