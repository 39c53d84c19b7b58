version: 1
targets: [x86]
live_ranges:
  projects:
    sums: {files: [sums.c]}
    steps: {split: validation, files: [steps.c]}
  clang: clang-19
  llc: llc-19
  model: {opcode_width: 6, layers: 1, heads: 1, key_size: 4, feed_forward: 8, embedding: 4, head_width: 8}
  training: {seed: 0, steps: 20, batch: 8, checkpoint_every: 10}
  resume_from: checkpoint.npz
