# SM2H, its ablations, CMSSH and CVH, on Wiki.
datasets: wiki
methods:
  - sm2h
  - {method: sm2h, name: SM2H without hypergraph, alpha: 0}
  - {method: sm2h, name: SM2H without heterogeneous edges, pair_weight: 0}
  - {method: sm2h, name: SM2H without those or a paired start, pair_weight: 0, start: independent}
  - {method: sm2h, name: SM2H with label edges, pairs: labels}
  - {method: sm2h, name: SM2H with separate codes, codes: separate}
  - cmssh
  - cvh
bits: [16, 32, 64]
pdr: 0
seeds: 10
database: [cross, unified, heldout]
metrics: [map, percentage@0.2]
tables:
  - {name: map, columns: [query, bits], only: {database: cross, metric: map}}
  # Codes that were learned in training are compared only with each other.
  - {name: map learned, columns: [query, bits], only: {database: unified, metric: map}}
  - {name: percentage, columns: [query, bits], only: {metric: percentage@0.2}}
figures:
  - {name: map, x: bits, only: {database: cross, metric: map}}
