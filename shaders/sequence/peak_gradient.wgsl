// The gradients of a 1-D convolution that was max-pooled over time. Only one window per sequence and filter has a
// gradient, so these do as many times less work than a dense pass as there are positions.

#include "common/each"
#include "common/pack"

struct Params {
    first_group: u32,
    threads: u32,
    sequences: u32,
    steps: u32,
    filters: u32,
    taps: u32,
    // Counts Packs.
    channels: u32,
    // How many sequences one thread sums for the weights.
    run: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> d_peaks: array<f32>;
@group(0) @binding(1) var<storage, read> winners: array<f32>;
// The operand whose gradient is not being computed.
@group(0) @binding(2) var<storage, read> other: array<Pack>;
@group(0) @binding(3) var<storage, read_write> result: array<Pack>;

#if of == "weights"
// The result is [runs, filters, taps, channels]; the runs are summed afterwards.
fn each(i: u32) {
    let window = p.taps * p.channels;
    let filter_index = i / window % p.filters;
    let first = i / window / p.filters * p.run;
    var sum = Pack();
    for (var sequence = first; sequence < min(first + p.run, p.sequences); sequence++) {
        let peak = sequence * p.filters + filter_index;
        let winner = winners[peak];
        if winner >= 0.0 {
            sum += d_peaks[peak] * other[(sequence * p.steps + u32(winner)) * p.channels + i % window];
        }
    }
    result[i] = sum;
}
#else
// A thread owns one Pack of channels through all steps of a sequence, so it can scatter without atomics.
fn each(i: u32) {
    let sequence = i / p.channels;
    let channel = i % p.channels;
    let first = sequence * p.steps * p.channels + channel;
    for (var t = 0u; t < p.steps; t++) {
        result[first + t * p.channels] = Pack();
    }
    for (var filter_index = 0u; filter_index < p.filters; filter_index++) {
        let winner = winners[sequence * p.filters + filter_index];
        if winner >= 0.0 {
            let d = d_peaks[sequence * p.filters + filter_index];
            for (var tap = 0u; tap < p.taps; tap++) {
                let weight = other[(filter_index * p.taps + tap) * p.channels + channel];
                result[first + (u32(winner) + tap) * p.channels] += d * weight;
            }
        }
    }
}
#endif
