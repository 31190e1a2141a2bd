// The entry point of kernels whose threads work alone: calls the including file's each(i) for i below p.threads.

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = p.first_group * 64 + id.x;
    if i < p.threads {
        each(i);
    }
}
