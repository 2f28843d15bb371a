# Figure 1 of the PM2H paper, with PDRs from 0 to 0.8.
datasets: [nuswide, mirflickr25k]
methods: [pm2h, cmfh, cca-itq, cmssh, cvh, sm2h]
bits: 32
pdr: [0, 0.2, 0.4, 0.6, 0.8]
seeds: 10
database: [unified, cross]
metrics: [precision@100, map]
tune: true
published: true
tables:
  - {name: pdr, blocks: query, columns: [dataset, pdr]}
figures:
  - {name: figure1, x: pdr, panels: [dataset, query]}
