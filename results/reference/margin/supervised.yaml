# PLH at its defaults, against the tuned shallow supervised methods.
extends: aside.yaml
methods: [{method: plh, tune: false}, scm, dlfh, batch, gsph, amsh]
bits: [16, 32, 64]
query: [1, 2, 1+2]
