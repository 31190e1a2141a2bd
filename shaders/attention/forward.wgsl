// Attention for one query and one head, or half a head, in each thread, by the online softmax (Milakov and Gimelshein).
//
// The query and its weighted sum of values stay in registers while the keys pass by, so no score is ever stored.
// Neighbouring threads have the same head and mostly the same sequence, so they load the same key at the same time.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    tokens: u32,
    heads: u32,
    reach: u32,
    scale: f32,
}
var<immediate> p: Params;

// The vec4s of one head. The loops over them are unrolled, which keeps their values out of memory.
const PACKS = {{ packs }}u;
// The vec4s of the result that one thread sums. Two threads share the widest head, and both compute its scores, because
// a whole query and a whole sum would spill from the registers of RDNA 3.
#set own_packs = [packs, 8] | min
const OWN_PACKS = {{ own_packs }}u;

// For each token: its queries, its keys and its values.
@group(0) @binding(0) var<storage, read> projections: array<vec4f>;
// For each token: the first token that it sees, and the one after the last.
@group(0) @binding(1) var<storage, read> visible: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> result: array<vec4f>;
#if biases == "distance"
// For each head: a bias for each position of a key relative to its query, from -reach to reach.
@group(0) @binding(3) var<storage, read> biases: array<f32>;
#endif

fn each(i: u32) {
    let token = i % p.tokens;
    let own_column = i / p.tokens * OWN_PACKS;
    let column = own_column / PACKS * PACKS;
    let width = p.heads * PACKS;
#for n in range(packs)
    let query{{ n }} = p.scale * projections[token * 3 * width + column + {{ n }}];
#endfor
#for n in range(own_packs)
    var sum{{ n }} = vec4f();
#endfor

    let seen = visible[token];
    var peak = 0.0;
    var total = 0.0;
    for (var other = seen.x; other < seen.y; other++) {
        let key = (other * 3 + 1) * width + column;
        var products = vec4f();
#for n in range(packs)
        products = fma(query{{ n }}, projections[key + {{ n }}], products);
#endfor
        var score = (products.x + products.y) + (products.z + products.w);
#if biases == "distance"
        let distance = clamp(other + p.reach, token, token + 2 * p.reach) - token;
        score += biases[column / PACKS * (2 * p.reach + 1) + distance];
#endif
        // Weights are taken relative to the largest score so far, so that exp cannot overflow.
        if other == seen.x || score > peak {
            let shrink = exp(clamp(peak - score, -80.0, 0.0));
            total *= shrink;
#for n in range(own_packs)
            sum{{ n }} *= shrink;
#endfor
            peak = score;
        }
        let weight = exp(max(score - peak, -80.0));
        total += weight;
        let value = (other * 3 + 2) * width + own_column;
#for n in range(own_packs)
        sum{{ n }} = fma(vec4f(weight), projections[value + {{ n }}], sum{{ n }});
#endfor
    }

    // Padding sees no token, and gets zeros.
    let share = 1.0 / max(total, 0.5);
#for n in range(own_packs)
    result[token * width + own_column + {{ n }}] = share * sum{{ n }};
#endfor
}
