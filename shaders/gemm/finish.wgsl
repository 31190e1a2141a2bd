// Ends a product whose k was split: adds the partial sums in order, then applies the epilogue.
// A thread handles four columns of one row.

@group(0) @binding(4) var<storage, read> partials: array<{{ "vec4f" if c == 4 else "f32" }}>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = p.first_group * 64 + id.x;
    let across = (p.n + 3) / 4;
    let batch = index / (across * p.m);
    if batch >= p.batches {
        return;
    }
    let row = index / across % p.m;
    let column = index % across * 4;
    var sum = vec4f();
    for (var split = 0u; split < p.splits; split++) {
        let start = ((split * p.batches + batch) * p.m + row) * p.n;
#if c == 4
        sum += partials[(start + column) / 4];
#else
        let at = start + min(four_from(column), vec4u(p.n - 1));
        sum += vec4f(partials[at.x], partials[at.y], partials[at.z], partials[at.w]);
#endif
    }
    store(row_offsets(batch, 0, row).x, column, sum, column_bias(batch, column));
}
