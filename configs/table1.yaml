# Table 1 of the PM2H paper, with 8 to 128 bits.
datasets: [nuswide, mirflickr25k]
methods: [pm2h, cmfh, cca-itq, cmssh, cvh, sm2h]
bits: [8, 16, 32, 64, 128]
pdr: 0.4
seeds: 10
database: unified
metrics: [precision@100, map]
tune: true
published: true
tables:
  - {name: table1, blocks: query, columns: [dataset, bits]}
figures:
  - {name: bits, x: bits, panels: [dataset, query]}
