//! Every shader variant is valid, and translates for all three back ends. This needs no GPU.

use std::collections::BTreeSet;
use std::path::Path;

use scant::cases::shader_variants;

#[test]
fn every_variant_validates_and_translates() {
    for variant in shader_variants() {
        let written = variant.translate().unwrap_or_else(|error| panic!("{error}"));
        assert!(!written.spirv.is_empty() && written.msl.contains("kernel"));
        let needs_matrix_units = variant.to_string().contains("cooperative");
        assert_eq!(written.hlsl.map(|hlsl| hlsl.contains("numthreads")), (!needs_matrix_units).then_some(true));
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
