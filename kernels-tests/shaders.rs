//! Every shader variant is valid, and translates for all three back ends. This needs no GPU.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use naga::AddressSpace;
use naga::back::{hlsl, msl, spv};
use scant::cases::shader_variants;
use scant::gpu::Variant;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The variants of a product's tile differ only in where they load and store, and there are thousands.
pub fn one_variant_of_each_tile_and_all_others() -> Vec<Variant> {
    let mut variants = shader_variants();
    variants.dedup_by_key(|variant| match variant.to_string().split_once(' ') {
        Some((shader_and_tile, _)) if shader_and_tile.matches('/').count() > 1 => shader_and_tile.to_owned(),
        _ => variant.to_string(),
    });
    variants
}

fn shader_files() -> Vec<PathBuf> {
    let folders = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders").read_dir().unwrap();
    folders.flat_map(|folder| folder.unwrap().path().read_dir().unwrap()).map(|file| file.unwrap().path()).collect()
}

fn check_translations(variant: &Variant) -> Outcome {
    let (module, info) = variant.module()?;
    let options = spv::Options { lang_version: (1, 3), ..Default::default() };
    assert!(!spv::write_vec(&module, &info, &options, None)?.is_empty());

    let options = msl::Options { lang_version: (2, 3), ..Default::default() };
    let (msl, written) = msl::write_string(&module, &info, &options, &Default::default())?;
    written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    assert!(msl.contains("kernel"));

    // DX12 lacks cooperative matrices.
    let needs_matrix_units =
        module.types.iter().any(|(_, ty)| matches!(ty.inner, naga::TypeInner::CooperativeMatrix { .. }));
    assert_eq!(needs_matrix_units, variant.to_string().contains("cooperative"));
    if !needs_matrix_units {
        let options = hlsl::Options { immediates_target: Some(Default::default()), ..Default::default() };
        let mut hlsl = String::new();
        let written = hlsl::Writer::new(&mut hlsl, &options, &Default::default()).write(&module, &info, None)?;
        written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
        assert!(hlsl.contains("numthreads"));
    }
    Ok(())
}

#[test]
fn every_variant_validates_and_translates() {
    for variant in shader_variants() {
        check_translations(&variant).unwrap_or_else(|error| panic!("{variant}: {error}"));
    }
}

/// A storage barrier serves only to pass values between threads through a buffer. That works on a software driver, but
/// naga does not mark buffers as coherent, so a GPU may give the reader a stale value.
#[test]
fn no_shader_has_a_storage_barrier() {
    for file in shader_files() {
        let source = std::fs::read_to_string(&file).unwrap();
        assert!(!source.contains("storageBarrier"), "{} must share values in workgroup memory", file.display());
    }
}

/// Software drivers offer more than WebGPU's least limits, so running a shader on them does not show this.
#[test]
fn every_workgroup_fits_the_smallest_gpu() -> Outcome {
    for variant in one_variant_of_each_tile_and_all_others() {
        let (module, _) = variant.module()?;
        let shared = module.global_variables.iter().filter(|(_, global)| global.space == AddressSpace::WorkGroup);
        let bytes: u32 =
            shared.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16)).sum();
        // Half precision is refused on an adapter with less than this.
        let limit = if variant.to_string().contains("cooperative") { 24 << 10 } else { 16 << 10 };
        assert!(bytes <= limit, "{variant} has {bytes} bytes of workgroup memory");
        let threads: u32 = module.entry_points[0].workgroup_size.iter().product();
        assert!(threads <= 256, "{variant} has {threads} threads in a workgroup");
    }
    Ok(())
}

#[test]
fn every_shader_file_is_a_listed_shader_or_included_by_one() {
    let listed: BTreeSet<_> =
        shader_variants().iter().map(|v| v.to_string().split('[').next().unwrap().to_owned()).collect();
    let files = shader_files();
    let sources: String = files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    for file in files {
        let [folder, stem] = [file.parent().unwrap(), &file].map(|path| path.file_stem().unwrap().to_string_lossy());
        let name = format!("{folder}/{stem}");
        assert!(
            listed.contains(&name) || sources.contains(&format!("#include \"{name}\"")),
            "{name} is never validated"
        );
    }
}
