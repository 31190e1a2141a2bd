// The last dispatch of a pass, whose count shows that the pass ran to its end. src/gpu/receipts.rs explains it.

@group(0) @binding(0) var<storage, read> carried: u32;
@group(0) @binding(1) var<storage, read_write> count: u32;

@compute @workgroup_size(1)
fn main() {
    count = carried + 1;
}
