# Table 2 of the PM2H paper, before and after rotation.
datasets: [nuswide, mirflickr25k]
methods:
  - pm2h
  - {method: pm2h, name: PM2H before rotation, rotate: false}
  - sm2h
bits: [16, 32, 64]
pdr: 0.4
seeds: 10
database: unified
metrics: [precision@100, map]
tune: true
published: true
tables:
  - {name: table2, blocks: query, columns: [dataset, bits]}
figures:
  - {name: rotation, x: bits, panels: [dataset, query]}
