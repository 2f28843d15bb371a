# Does a caption find its own photograph among Flickr8k's last 1,000, and a photograph its five captions?
datasets:
  - loader: file
    name: Flickr8k
    path: $HASHBENCH_DATA/large/flickr8k.npz
    views: [{variable: image, rows: image_of_caption}, caption]
    queries: {last: 1000}
methods: [kpm2h, pm2h, sm2h, cmfh, cca-itq, cvh, cmssh, lssh, stmh, fsh, jimfh, uapmh, unhashed]
bits: 32
seeds: 1
keep: []
figures: []
