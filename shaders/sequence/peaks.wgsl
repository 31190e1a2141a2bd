// Max-pooling over time, after a ReLU: each filter's largest response within a sequence's real length, or 0.
// Of equal maxima the first wins.

#include "common/each"
#include "common/pack"

struct Params {
    first_group: u32,
    threads: u32,
    positions: u32,
    // Counts Packs.
    filters: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> responses: array<Pack>;
@group(0) @binding(1) var<storage, read> lengths: array<u32>;
@group(0) @binding(2) var<storage, read_write> peaks: array<Pack>;
// Where each peak is, or -1 where nothing is above 0.
@group(0) @binding(3) var<storage, read_write> winners: array<Pack>;

fn each(i: u32) {
    let sequence = i / p.filters;
    let first = sequence * p.positions * p.filters + i % p.filters;
    let len = lengths[sequence];
    var peak = Pack();
    var winner = Pack(-1);
    for (var t = 0u; t < len; t++) {
        let response = responses[first + t * p.filters];
        winner = select(winner, Pack(f32(t)), response > peak);
        peak = select(peak, response, response > peak);
    }
    peaks[i] = peak;
    winners[i] = winner;
}
