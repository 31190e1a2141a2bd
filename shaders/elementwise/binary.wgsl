// result = scale * (a op b). When broadcasting, the result has four axes, and an operand's stride is 0 along
// those that it lacks.

#include "common/each"
#set width = 4 if indexing == "packed" else 1
#include "common/pack"

struct Params {
    first_group: u32,
    threads: u32,
    scale: f32,
#if indexing == "broadcast"
    #for axis in range(4)
    size{{ axis }}: u32,
    a_stride{{ axis }}: u32,
    b_stride{{ axis }}: u32,
    #endfor
#endif
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> a: array<Pack>;
@group(0) @binding(1) var<storage, read> b: array<Pack>;
@group(0) @binding(2) var<storage, read_write> result: array<Pack>;

fn add(x: Pack, y: Pack) -> Pack { return x + y; }
fn subtract(x: Pack, y: Pack) -> Pack { return x - y; }
fn multiply(x: Pack, y: Pack) -> Pack { return x * y; }
fn divide(x: Pack, y: Pack) -> Pack { return x / y; }

fn each(i: u32) {
#if indexing == "broadcast"
    let plane = i / p.size3 / p.size2;
    let position = vec4u(plane / p.size1, plane % p.size1, i / p.size3 % p.size2, i % p.size3);
    let x = a[dot(position, vec4u(p.a_stride0, p.a_stride1, p.a_stride2, p.a_stride3))];
    let y = b[dot(position, vec4u(p.b_stride0, p.b_stride1, p.b_stride2, p.b_stride3))];
    result[i] = p.scale * {{ op }}(x, y);
#else
    result[i] = p.scale * {{ op }}(a[i], b[i]);
#endif
}
