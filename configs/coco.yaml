# MS COCO as papers use it: 122,218 images that show an object, 5,000 queries and 10,000 training rows.
# Unpack the official download into coco/ under HASHBENCH_DATA, and run `hashbench extract coco` first.
# Papers search the training rows too (`cross`), and differ in their encoders. Most use CLIP or VGG.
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
