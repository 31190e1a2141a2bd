// Threefry-2x32 with 20 rounds (Salmon et al. 2011). Each draw is a pure function of a key and a counter, so it
// does not depend on which thread makes it, or when. It needs no 64-bit product, which WGSL lacks.

fn threefry(key: vec2u, counter: vec2u) -> vec2u {
    let keys = vec3u(key, key.x ^ key.y ^ 0x1bd11bdau);
    var x = counter + key;
#for group in range(1, 6)
    #for rotation in ([13, 15, 26, 6] if group is odd else [17, 29, 16, 24])
    x.x += x.y;
    x.y = ((x.y << {{ rotation }}) | (x.y >> {{ 32 - rotation }})) ^ x.x;
    #endfor
    x += vec2u(keys[{{ group % 3 }}], keys[{{ (group + 1) % 3 }}] + {{ group }});
#endfor
    return x;
}

// Two numbers strictly between 0 and 1. A product with 2^-23 is exact, whereas a division may be off enough to reach 1.
fn uniforms(key: vec2u, counter: vec2u) -> vec2f {
    return (vec2f(threefry(key, counter) >> vec2u(9)) + 0.5) * 0x1p-23f;
}
