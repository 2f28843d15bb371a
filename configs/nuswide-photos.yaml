# NUS-WIDE as papers use it, from its photographs.
#
# That is 190,421 images that have one of 21 concepts and one of 1,000 tags,
# with 2,100 queries and 10,500 training examples. Put its Flickr/ folder and
# its lists into nuswide/ under HASHBENCH_DATA, and run `hashbench extract
# nuswide-photos` first.
datasets:
  - loader: nuswide
    image: microsoft/resnet-50
    text: {bow: 1000}
    common_tags: 1000
    concepts: 21
    min_tags: 0
    queries: 2100
    train: 10500
methods: [cca-itq, pm2h, kpm2h, batch]
bits: [16, 32, 64]
seeds: 3
database: [heldout, cross]
metrics: map
