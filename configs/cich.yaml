# The protocol of CICH (Luo et al., 2024), on the digits.
#
# Name your own data with --set datasets=...
# Half of the training examples are complete, and a quarter lack each view. The
# database is the training examples that have the searched view, which gives
# higher scores than the whole training set does. All four directions are
# scored. Unlike in CICH's code, each seed draws its own split, and no epoch is
# chosen on the queries.
datasets: mfeat
methods: [kpm2h, pm2h, cca-itq, scm, dlfh, gsph]
bits: [16, 32, 64, 128]
seeds: 5
pdr: 0.5
missing: {1: 0.5, 2: 0.5}
query: [1, 2]
database: [1, 2]
database_pdr: same
metrics: map
