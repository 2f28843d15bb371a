# The usual MIRFLICKR protocol: 2,000 queries, and 5,000 training rows drawn from the database.
#
# It reads a pack of XAll (image features), YAll (tags) and LAll (24 labels), which papers pass around with
# 20,015 rows. Give yours with --set datasets.0.path=FILE. Packs differ in their image features, so
# scores compare only within one pack. Papers also differ on these choices:
# - Queries and training rows are drawn anew for each seed. Many papers use one fixed draw.
# - The database is every example that is not a query, the training rows among them.
# - It is hashed from the other modality. A database of learned codes scores far higher.
# - mAP is over the whole ranking, with expected ties. Some papers report the first 50 items.
datasets:
  - loader: file
    name: MIRFLICKR-25k
    path: $HASHBENCH_DATA/mirflickr25k/pack.mat
    queries: 2000
    train: 5000
methods: [kpm2h, pm2h, cmfh, cca-itq, cvh, cmssh]
bits: [16, 32, 64, 128]
seeds: 5
database: cross
metrics: [map, map@50]
