# Whether a caption finds its photograph, on Flickr8k.
#
# Flickr8k has 8,091 images, five captions for each, and no labels. Unpack it
# into flickr8k/ under HASHBENCH_DATA, and run `hashbench extract flickr8k`
# first.
datasets: {loader: flickr8k, image: facebook/dinov2-small, text: sentence-transformers/all-MiniLM-L6-v2}
methods: [cca-itq, pm2h, cmfh, unhashed]
bits: [32, 128]
seeds: 3
database: heldout
