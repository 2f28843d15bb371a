# PM2H's partial-data experiment on the bundled digits. Needs no download.
datasets: mfeat
methods: [pm2h, sm2h, cmfh, cca-itq, cvh, cmssh]
bits: 32
pdr: [0, 0.2, 0.4, 0.6, 0.8]
seeds: 10
database: [heldout, unified]
metrics: [precision@100, map]
