// Forward: result = log(1 + exp(x)). Backward: result = gradient * sigmoid(x).

struct Params { first_group: u32, threads: u32 }
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;
#if direction == "backward"
@group(0) @binding(2) var<storage, read> gradient: array<f32>;
#endif

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    // A large launch is cut into several dispatches.
    let i = p.first_group * 64 + id.x;
    if i >= p.threads { return; }
    let small = exp(-abs(x[i]));
#if direction == "backward"
    result[i] = gradient[i] * select(small, 1.0, x[i] > 0.0) / (1.0 + small);
#else
    result[i] = max(x[i], 0.0) + log(1.0 + small);
#endif
}
