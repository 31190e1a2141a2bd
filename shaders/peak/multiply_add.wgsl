// As many multiply-adds as the adapter can do: independent chains in registers, with one load and one store.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    rounds: u32,
    factor: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> result: array<vec4f>;

fn each(i: u32) {
    let addend = x[i];
#for chain in range(3)
    var sum{{ chain }} = vec4f({{ chain }});
#endfor
    for (var round = 0u; round < p.rounds; round += 16) {
#for _ in range(16)
    #for chain in range(3)
        sum{{ chain }} = fma(sum{{ chain }}, vec4f(p.factor), addend);
    #endfor
#endfor
    }
    result[i] = sum0 + sum1 + sum2;
}
