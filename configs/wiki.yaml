# Wiki's fixed split, as other implementations report it.
datasets:
  - {loader: wiki, scale: false}
methods: [pm2h, sm2h, cmfh, cca-itq, cvh, cmssh]
bits: [8, 16, 32, 64]
pdr: 0
seeds: 10
database: [unified, cross]
metrics: [map, precision@100]
