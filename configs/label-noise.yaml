# How supervised methods cope with wrong labels.
#
# PM2H uses no labels, so its line is flat.
datasets: mfeat
methods: [scm, dlfh, batch, plh, pm2h]
bits: 32
label_noise: [0, 0.2, 0.4, 0.6, 0.8]
seeds: 3
database: heldout
metrics: map
figures: {name: label noise, x: label_noise}
