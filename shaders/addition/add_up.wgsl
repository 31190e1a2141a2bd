// Adds up to four terms in one pass. A term's source may fill only some columns of the result's rows, and may repeat
// within them. `Placed` in src/kernels/addition/mod.rs explains the sizes, which here count Packs.

#include "common/each"
#include "common/pack"

struct Params {
    first_group: u32,
    threads: u32,
#for term in range(terms)
    scale{{ term }}: f32,
    row{{ term }}: u32,
    start{{ term }}: u32,
    run{{ term }}: u32,
    period{{ term }}: u32,
#endfor
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read_write> result: array<Pack>;
#for term in range(terms)
@group(0) @binding({{ term + 1 }}) var<storage, read> source{{ term }}: array<Pack>;
#endfor

fn each(i: u32) {
    var sum = Pack();
#for term in range(terms)
    if p.period{{ term }} == p.threads {
        // A source as long as the result needs none of the divisions below, which are slow.
        sum += p.scale{{ term }} * source{{ term }}[i];
    } else {
        let line = i / p.row{{ term }};
        // Left of the start, this wraps to a very large number.
        let column = i - line * p.row{{ term }} - p.start{{ term }};
        if column < p.run{{ term }} {
            sum += p.scale{{ term }} * source{{ term }}[line * p.period{{ term }} + column % p.period{{ term }}];
        }
    }
#endfor
    result[i] = sum;
}
