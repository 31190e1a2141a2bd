// WGSL wants these before any declaration.
#if tile | split("/") | first == "cooperative"
enable f16;
enable wgpu_cooperative_matrix;
#endif
