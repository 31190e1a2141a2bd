// The logarithm of a frame's energy in each band of frequencies. A workgroup takes one frame.
//
// The frame is laid out as a matrix, and its Fourier transform runs first down the columns and then along the rows (one
// step of Cooley and Tukey's method). That works for any length, and takes `rows + columns` products for each sample.

#include "common/pack"
#include "common/math"

const THREADS = 64u;
const LONGEST = 1024u;

struct Params {
    first_group: u32,
    rows: u32,
    columns: u32,
    band_count: u32,
    least_energy: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> frames: array<f32>;
// The cosine and the sine of each sample's share of a full turn.
@group(0) @binding(1) var<storage, read> turns: array<vec2f>;
// Each band's triangle, in bins: where it starts, peaks and ends, and then its height.
@group(0) @binding(2) var<storage, read> bands: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

// First the tapered samples, and later the power in each bin.
var<workgroup> values: array<f32, LONGEST>;
var<workgroup> of_columns: array<vec2f, LONGEST>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let frame = p.first_group + group.x;
    let len = p.rows * p.columns;
    let bins = len / 2 + 1;

    // Hann's window.
    for (var i = thread; i < len; i += THREADS) {
        values[i] = frames[frame * len + i] * (0.5 - 0.5 * turns[i].x);
    }
    workgroupBarrier();

    for (var i = thread; i < len; i += THREADS) {
        let frequency = i / p.columns;
        var sum = vec2f();
        for (var row = 0u; row < p.rows; row++) {
            sum += values[row * p.columns + i % p.columns] * turns[row * frequency % p.rows * p.columns];
        }
        of_columns[i] = sum;
    }
    workgroupBarrier();

    for (var bin = thread; bin < bins; bin += THREADS) {
        var sum = vec2f();
        for (var column = 0u; column < p.columns; column++) {
            let part = of_columns[bin % p.rows * p.columns + column];
            let turn = turns[column * bin % len];
            sum += part.x * turn + part.y * vec2f(-turn.y, turn.x);
        }
        values[bin] = dot(sum, sum);
    }
    workgroupBarrier();

    for (var index = thread; index < p.band_count; index += THREADS) {
        let band = bands[index];
        var energy = 0.0;
        for (var bin = u32(band.x) + 1; bin < min(u32(band.z) + 1, bins); bin++) {
            let rising = (f32(bin) - band.x) / (band.y - band.x);
            let falling = (band.z - f32(bin)) / (band.z - band.y);
            energy += min(rising, falling) * values[bin];
        }
        result[frame * p.band_count + index] = keeping_nan(energy, log(max(energy * band.w, p.least_energy)));
    }
}
