# MIRFLICKR-25k as papers use it, from its photographs.
#
# That is 20,015 images that have a label and a common tag, with 2,000 queries
# and 10,000 training examples. Unpack mirflickr25k.zip and its annotations into
# mirflickr25k/ under HASHBENCH_DATA, and run `hashbench extract
# mirflickr-photos` first.
datasets:
  - loader: mirflickr25k
    image: microsoft/resnet-50
    text: {bow: 1386}
    common_tags: 1386
    labels: 24
    drop_unlabelled: true
    queries: 2000
    train: 10000
methods: [cca-itq, pm2h, kpm2h, batch]
bits: [16, 32, 64]
seeds: 3
database: [heldout, cross]
metrics: map
