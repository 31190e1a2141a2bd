// A sparse matrix, stored by rows, times a dense one. With one entry per row this is an embedding lookup, and with
// the transposed matrix it is that lookup's gradient: each row is gathered in a fixed order, so no atomics are needed.
// A thread sums SPAN Packs of a row, which share the loads of its entries.

#include "common/each"
#include "common/pack"

struct Params {
    first_group: u32,
    threads: u32,
    // Counts Packs.
    len: u32,
}
var<immediate> p: Params;

struct Entry {
    column: u32,
    value: f32,
}

// Row r holds the entries from starts[r] up to starts[r + 1].
@group(0) @binding(0) var<storage, read> starts: array<u32>;
@group(0) @binding(1) var<storage, read> entries: array<Entry>;
@group(0) @binding(2) var<storage, read> dense: array<Pack>;
@group(0) @binding(3) var<storage, read_write> result: array<Pack>;

const SPAN = {{ span }}u;

fn each(i: u32) {
    let row = i * SPAN / p.len;
    let first = i * SPAN - row * p.len;
    let end = starts[row + 1];
#for j in range(span)
    var sum{{ j }} = Pack();
#endfor
    for (var at = starts[row]; at < end; at++) {
        let entry = entries[at];
#for j in range(span)
        sum{{ j }} += entry.value * dense[entry.column * p.len + first + {{ j }}];
#endfor
    }
#for j in range(span)
    result[i * SPAN + {{ j }}] = sum{{ j }};
#endfor
}
