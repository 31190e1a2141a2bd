    first_group: u32,
    // Each of `batches` products is (m x k) times (k x n).
    batches: u32,
    m: u32,
    n: u32,
    k: u32,
    // The sum over k is cut into `splits` runs of `split_depth`, a multiple of 16.
    splits: u32,
    split_depth: u32,
    scale: f32,
    // 1 to apply ReLU.
    relu: u32,
