# A paper's whole experimental section, on the digits.
#
# It has every kind of table and figure, apart from retrieved photographs.
datasets:
  - {loader: mfeat, train: [400, 800, 1600]}
methods:
  - {method: pm2h, ours: true}
  - cmfh
  - cca-itq
  - cvh
  - {method: cmssh, name: CMSSH with labels, pairs: labels}
  - {method: pm2h, name: w/o graph, latex: 'w/o $\mathcal{L}_{graph}$', alpha: 0, ablation: true}
  - {method: pm2h, name: w/o rotation, rotate: false, ablation: true}
  - {method: pm2h, name: PM2H swept, alpha: [2, 10, 50], lambda: [0.01, 0.1, 1]}
bits: [16, 32, 64]
pdr: 0.4
seeds: 3
database: heldout
metrics: [map, precision@100, ndcg@100, precision@r2]
section: true
tables:
  - name: main
    columns: [query, bits]
    second: true
    only: &main {method: [PM2H, CMFH, CCA-ITQ, CVH, CMSSH with labels], metric: map, train: 1600}
  - {name: metrics, columns: [metric, query], only: {<<: *main, metric: [precision@100, ndcg@100, precision@r2], bits: 16}}
  - name: ablation
    std: true
    chance: false
    only: {<<: *main, method: [PM2H, w/o graph, w/o rotation], bits: 32}
  - {name: times, kind: time, only: {<<: *main, metric: [fit_seconds, encode_seconds]}, digits: 3}
figures:
  - {name: bits, x: bits, only: *main}
  - {name: pr, kind: pr, only: &at32 {<<: *main, bits: 32}, bands: false}
  - {name: topn, kind: topn, only: *at32}
  - {name: radius, kind: radius, only: *at32, bands: false}
  - {name: convergence, kind: convergence, only: *at32}
  - {name: scaling, kind: time, only: {<<: *at32, metric: fit_seconds, train: [400, 800, 1600]}}
  - {name: sensitivity, kind: heatmap, x: alpha, y: lambda, only: {<<: *at32, method: PM2H swept}}
