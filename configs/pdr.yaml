# PM2H's experiment on missing views, on the digits.
#
# The digits come with hashbench, so this needs no download.
datasets: mfeat
methods: [pm2h, sm2h, cmfh, cca-itq, cvh, cmssh]
bits: 32
pdr: [0, 0.2, 0.4, 0.6, 0.8]
seeds: 10
database: [heldout, unified]
metrics: [map, precision@100]
