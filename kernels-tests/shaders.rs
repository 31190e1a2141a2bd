//! Every shader variant is valid, and translates for all three back ends. This needs no GPU.

use std::collections::BTreeSet;
use std::path::Path;

use naga::back::{hlsl, msl, spv};
use scant::cases::shader_variants;
use scant::gpu::Variant;

type Outcome = Result<(), Box<dyn std::error::Error>>;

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

#[test]
fn every_shader_file_is_a_listed_shader_or_included_by_one() {
    let listed: BTreeSet<_> =
        shader_variants().iter().map(|v| v.to_string().split('[').next().unwrap().to_owned()).collect();
    let folders = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders").read_dir().unwrap();
    let files: Vec<_> =
        folders.flat_map(|folder| folder.unwrap().path().read_dir().unwrap()).map(|f| f.unwrap().path()).collect();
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
