// What the optimiser keeps on the device between steps. `Status` in src/kernels/optim.rs has the same layout.

const NOT_FINITE = 1u;

struct Status {
    // While any bit is set, updates are skipped.
    faults: u32,
    // The steps since the host last reset these two, leaving out skipped ones, and the sum of their losses.
    good_steps: u32,
    loss_sum: f32,
    gradient_norm: f32,
    clip_scale: f32,
    // Adam's 1 - beta^t, which count only the updates that were made.
    correction1: f32,
    correction2: f32,
}
