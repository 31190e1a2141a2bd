// For kernels that reduce along rows. LANES threads share a row: many on a GPU, and one on a software driver,
// which then needs no barrier. Lanes are combined by a fixed tree, so results repeat bit for bit.

const LANES = {{ lanes }}u;
const THREADS = {{ 8 if lanes == 1 else 256 }}u;

struct Row {
    index: u32,
    lane: u32,
    // Threads past the last row repeat it, to reach every barrier, and must not store.
    real: bool,
}

fn row_of(group: u32, thread: u32, rows: u32) -> Row {
    let index = group * (THREADS / LANES) + thread / LANES;
    return Row(min(index, rows - 1), thread % LANES, index < rows);
}

#if lanes > 1
var<workgroup> partials: array<f32, THREADS>;
#endif

#for name, combined in [["row_sum", "mine + theirs"], ["row_max", "max(mine, theirs)"]]
fn {{ name }}(thread: u32, value: f32) -> f32 {
#if lanes == 1
    return value;
#else
    workgroupBarrier();
    partials[thread] = value;
    for (var gap = LANES / 2; gap > 0; gap /= 2) {
        workgroupBarrier();
        if thread % LANES < gap {
            let mine = partials[thread];
            let theirs = partials[thread + gap];
            partials[thread] = {{ combined }};
        }
    }
    workgroupBarrier();
    return partials[thread - thread % LANES];
#endif
}
#endfor
