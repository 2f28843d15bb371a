# The NUS-WIDE protocol of most cross-modal papers.
#
# It keeps the 195,834 images that have one of the 21 commonest concepts. It has
# 2,100 queries, and 10,500 training examples drawn from the database. Papers
# differ on these choices:
# - Each seed draws the queries and training examples uniformly. Some papers
#   take 100 and 500 for each concept.
# - Images are the official 500 SIFT words, and not deep features. Texts are the
#   1,000 commonest tags.
# - The database is every example that is not a query, hashed from the other
#   modality.
# - mAP is over the whole ranking. Some papers take the first 50 or 5,000 items.
datasets:
  - {loader: nuswide, concepts: 21, min_tags: 0, tags: 1000, queries: 2100, train: 10500}
methods: [kpm2h, pm2h, cmfh, cca-itq, cvh, cmssh]
bits: [16, 32, 64, 128]
seeds: 5
database: cross
metrics: [map, map@50]
