# The MIRFLICKR-25k protocol of most cross-modal papers.
#
# It has 2,000 queries, and 5,000 training examples drawn from the database.
# It reads the file that papers pass around, which has 20,015 rows of XAll
# (image features), YAll (tags) and LAll (24 labels). Name your copy with --set
# datasets.0.path=FILE. Copies differ in their image features, so compare scores
# only within one copy. Papers also differ on these choices:
# - Each seed draws its own queries and training examples. Many papers use one
#   fixed draw.
# - The database is every example that is not a query, so it includes the
#   training set.
# - The database is hashed from the other modality. A database of learned codes
#   scores far higher.
# - mAP is over the whole ranking. Some papers take the first 50 items.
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
