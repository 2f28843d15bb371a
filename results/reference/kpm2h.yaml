# KPM2H against the six other methods, all tuned alike. `regenerate` adds the other data sets.
datasets: mfeat
methods: [kpm2h, pm2h, sm2h, cmfh, cca-itq, cvh, cmssh]
bits: 32
pdr: 0.4
seeds: 10
metrics: [precision@100, map]
tune: true
tables:
  - {name: table, blocks: dataset, columns: [metric, query], std: true}
