# Methods made for missing modalities, beside the best of the others, with 50%, 30% and 10% of the rows complete.
# It needs PyTorch. The networks are narrower than their authors', so that it runs on a laptop.
# `heldout` searches rows that never trained. The papers search the training rows: `cross` has them all (EGICH),
# `cross` at `database_pdr: same` only those that showed the view (CICH), and 1+2 has them fused (NCH, GCIMH).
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
