# 41,018 products in 134 classes. The rivals that use anchors also run with as many as PLH has.
datasets:
  - {loader: file, name: Products, path: $HASHBENCH_DATA/large/fashion41k.npz, views: [image, text], labels: labels, queries: 2000}
methods:
  - {method: kpm2h, only: {pdr: 0.5}}
  - pm2h
  - sm2h
  - cmfh
  - cca-itq
  - cvh
  - cmssh
  - {method: fsh, only: {pdr: 0.5}}
  - {method: plh, only: {pdr: 0.5}}
  - {method: scm, only: {pdr: 0.5}}
  - {method: dlfh, only: {pdr: 0.5}}
  - {method: batch, only: {pdr: 0.5}}
  - {method: batch, name: BATCH with 3000 anchors, anchors_1: 3000, anchors_2: 3000, only: {pdr: 0.5}}
  - {method: amsh, name: AMSH with 3000 anchors, anchors: 3000, only: {pdr: 0.5}}
  - {method: unhashed, only: {pdr: 0.5}}
bits: 32
pdr: [0, 0.5, 0.8]
seeds: 3
database: heldout
metrics: map
keep: []
figures: []
