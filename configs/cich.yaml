# CICH's protocol (Luo et al., 2024), here on the bundled digits. Name your data with --set datasets=...
# Half the training rows are complete, and a quarter lack each view. The database is those training rows
# that show the searched view, which scores above a whole one. All four directions are scored.
# Unlike CICH's code, each seed draws its own split, and no epoch is picked on the queries.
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
