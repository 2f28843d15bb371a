# Flickr8k: does a caption find its own photograph? It has 8,091 images, five captions each and no labels.
# Unpack it into flickr8k/ under HASHBENCH_DATA, and run `hashbench extract flickr8k` first. That folder needs
# the images' folder, and either captions.txt or Flickr8k.token.txt. If the published lists of training and test
# images are there too, they are the split. Otherwise each seed draws 1,000 images as the queries.
# This config was run on generated files only.
datasets: {loader: flickr8k, image: facebook/dinov2-small, text: sentence-transformers/all-MiniLM-L6-v2}
methods: [cca-itq, pm2h, cmfh, unhashed]
bits: [32, 128]
seeds: 3
database: heldout
