// A Pack is what one load moves: a vec4 where the sizes allow it, a scalar otherwise.

const WIDTH = {{ width }}u;
alias Pack = {{ "vec4f" if width == 4 else "f32" }};
alias PackBits = {{ "vec4u" if width == 4 else "u32" }};

fn total(x: Pack) -> f32 {
    return {{ "(x.x + x.y) + (x.z + x.w)" if width == 4 else "x" }};
}
