# MS COCO as papers use it, from its photographs.
#
# That is 122,218 images that show an object, with 5,000 queries and 10,000
# training examples. Unpack the official download into coco/ under
# HASHBENCH_DATA, and run `hashbench extract coco` first. Papers search the
# training examples too, as `cross` does. They differ in their encoders, and
# most use CLIP or VGG.
datasets:
  - loader: coco
    image: google/siglip-base-patch16-224
    text: google/siglip-base-patch16-224
    drop_unlabelled: true
    queries: 5000
    train: 10000
methods: [shared-itq, cca-itq, pm2h, kpm2h, batch]
bits: [16, 32, 64]
seeds: 3
database: [heldout, cross]
metrics: map
