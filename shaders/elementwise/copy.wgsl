// Copies a run from each row of one buffer into each row of another: slicing and joining along any axis.
// Sizes count Packs.

#include "common/each"
#include "common/pack"

struct Params {
    first_group: u32,
    threads: u32,
    run: u32,
    source_start: u32,
    source_row: u32,
    result_start: u32,
    result_row: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> source: array<Pack>;
@group(0) @binding(1) var<storage, read_write> result: array<Pack>;

fn each(i: u32) {
    let row = i / p.run;
    let column = i - row * p.run;
    result[row * p.result_row + p.result_start + column] = source[row * p.source_row + p.source_start + column];
}
