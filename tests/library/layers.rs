//! Modules import in one direction, as `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};

use crate::imports::{ModulePath, Sources};

type Imports = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

/// For a folder, its parts in order. Each may import only from those before it.
const ORDERS: [(&[&str], &str); 3] = [
    (
        &[],
        "notices settings error key ordering parallel files onnx data migrations metrics gpu kernels autograd nn objectives algorithms model train recipes cases profile \
         run answers report runtime labeling server cli main",
    ),
    (&["data"], "io strings dataset formats columns labels space prepare copies structure load check"),
    (
        &["recipes"],
        "progress time_left method class_shares warm_start options flags features problem validate learners screening censoring class_shift \
         plan fitting other_splits training several audit compare suggest optimise learning_curve live targets",
    ),
];

/// In the engine, a folder's `mod.rs` holds an interface and calls the files that implement it, so these may have circles.
const ENGINE: [&str; 6] = ["metrics", "gpu", "kernels", "autograd", "nn", "objectives"];

fn backward_imports(imports: &Imports, folder: &[&str], order: &str) -> Vec<String> {
    let rank = |file: &ModulePath| {
        let part = file.get(folder.len()).filter(|_| file[..folder.len()] == *folder)?;
        Some(order.split_whitespace().position(|it| it == part).unwrap_or_else(|| panic!("add {part} to ORDERS")))
    };
    let edges = imports.iter().flat_map(|(file, others)| others.iter().map(move |other| (file, other)));
    let backward = edges.filter(|(file, other)| rank(file).zip(rank(other)).is_some_and(|(own, its)| own < its));
    backward.map(|(file, other)| format!("{} imports {}", file.join("/"), other.join("/"))).collect()
}

/// The files that import themselves through others.
fn in_circles(imports: &Imports) -> Vec<String> {
    let reaches_itself = |start: &ModulePath| {
        let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
        while let Some(file) = next.pop() {
            next.extend(imports[file].iter().filter(|&other| reached.insert(other)));
        }
        reached.contains(start)
    };
    imports.keys().filter(|file| reaches_itself(file)).map(|file| file.join("/")).collect()
}

#[test]
fn each_layer_imports_only_from_those_before_it() {
    let imports = Sources::of_crate().imports();
    assert!(imports.values().map(BTreeSet::len).sum::<usize>() > 1000, "the imports were not found");
    for (folder, order) in ORDERS {
        assert_eq!(backward_imports(&imports, folder, order), [""; 0]);
    }
}

#[test]
fn outside_the_engine_no_files_import_each_other_in_a_circle() {
    let mut files = in_circles(&Sources::of_crate().imports());
    files.retain(|file| !ENGINE.contains(&file.split('/').next().unwrap()));
    assert_eq!(files, [""; 0]);
}

#[test]
fn a_circle_is_found_through_re_exports_and_inline_paths_but_not_through_tests_or_comments() {
    let imports = |second: &str| {
        let files = [
            ("lib.rs", "mod a; mod b;"),
            ("a/mod.rs", "mod first; pub use first::{First as Renamed};"),
            ("a/first.rs", "use crate::b::{self}; pub struct First; fn f() { b::second(); }"),
            ("b.rs", second),
        ];
        Sources::new(files.map(|(name, text)| (name.into(), text.into()))).imports()
    };
    for circular in ["use super::a::Renamed; pub fn second() {}", "pub fn second() { drop([crate::a::Renamed]) }"] {
        assert_eq!(in_circles(&imports(circular)), ["a/first", "b"]);
    }
    let plain =
        imports("/// [crate::a::Renamed]\npub fn second() {} #[cfg(test)] mod tests { use crate::a::Renamed; }");
    assert!(in_circles(&plain).is_empty() && backward_imports(&plain, &[], "b a").is_empty());
    assert_eq!(backward_imports(&plain, &[], "a b"), ["a/first imports b"]);
}
