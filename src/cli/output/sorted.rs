//! `predict --sort-into`: a new folder that holds each file of the data in a folder for its class.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cli::console::{catch_interrupts, check_interrupt};
use crate::data::{NameIndex, Source, files_of, fold};
use crate::files::{folder_of, keep_to_readers_of_data, remove_leftovers, temporary};
use crate::model::Model;
use crate::{Error, Result};

/// The folder of the files that get no class. `train` reads it as unlabeled.
const UNLABELED: &str = "unlabeled";
/// Names that Windows keeps for devices, and those that `train` would not read as a class.
const RESERVED: &str = "con prn aux nul com1 com2 com3 com4 lpt1 lpt2 lpt3 unlabeled unlabelled unsup";
const MOST_NAME_CHARS: usize = 60;

pub struct SortedFolder<'a> {
    path: &'a Path,
    /// The model's classes, followed by any others that a label file has.
    classes: Vec<String>,
    index: NameIndex,
    files: Vec<Placed>,
    /// How many of the files the predictions have reached.
    done: usize,
    given: usize,
}

struct Placed {
    original: PathBuf,
    class: Option<usize>,
    /// The class that its folder is named after.
    of_folder: Option<usize>,
}

impl<'a> SortedFolder<'a> {
    /// Finds out before the work whether the files of `data` can be sorted into `path`.
    pub fn reserve(path: &'a Path, (data, labels): (&Path, &[PathBuf]), models: &[Arc<Model>]) -> Result<Self> {
        let ([model], classes @ [_, ..]) = (models, models[0].schema().class_names()) else {
            return Err(Error::input("--sort-into needs a model that predicts one class for each file"));
        };
        if model.tag_threshold().is_some() {
            return Err(Error::input("--sort-into needs one class for each file, and this model predicts tags"));
        }
        let refuse = |problem: &str| Err(Error::input(format!("{} {problem}", path.display())));
        // Files from an earlier sorting would stay in the folders of their old classes.
        if path.exists() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            return refuse("is not an empty folder; remove it, or give --sort-into another name");
        }
        let nearest = path.ancestors().map(|it| Path::new(".").join(it)).find_map(|it| it.canonicalize().ok());
        if nearest.zip(data.canonicalize().ok()).is_some_and(|(nearest, data)| nearest.starts_with(data)) {
            return refuse(
                "is inside the data, which would then hold every file twice; give --sort-into another place",
            );
        }
        let index = NameIndex::new(classes);
        let mut classes = classes.to_vec();
        let labels = Vec::from_iter(labels.iter().map(Source::path));
        let mut files = Vec::new();
        for (original, [folder, label]) in files_of(&Source::path(data), model.schema(), &labels)? {
            let class = label.map(|label| {
                let known = index.find(&label).or_else(|| classes.iter().position(|class| fold(class) == fold(&label)));
                known.unwrap_or_else(|| {
                    classes.push(label);
                    classes.len() - 1
                })
            });
            files.push(Placed { original, class, of_folder: folder.and_then(|folder| index.find(&folder)) });
        }
        Ok(Self { path, classes, index, files, done: 0, given: 0 })
    }

    /// Takes the next file's class in training and its predicted one. A label that was `learned` goes before the
    /// name of the folder, because it may be a correction of that name.
    pub fn add(&mut self, learned: Option<usize>, predicted: Option<&str>) {
        if let Some(file) = self.files.get_mut(self.done) {
            let given = file.class.or(learned).or(file.of_folder);
            self.given += usize::from(given.is_some());
            file.class = given.or_else(|| self.index.find(predicted?));
        }
        self.done += 1;
    }

    /// The folder appears whole or not at all. It holds copies, or `with_links` hard links where the system allows
    /// them.
    pub fn write(self, with_links: bool) -> Result<()> {
        if self.done != self.files.len() {
            return Err(Error::input("the data changed while it was being read; run again"));
        }
        let failed = |cause: std::io::Error| Error::write(self.path, cause.kind());
        catch_interrupts();
        fs::create_dir_all(folder_of(self.path)).map_err(failed)?;
        remove_leftovers(self.path);
        let staging = temporary(|names| names.tempdir_in(folder_of(self.path)), self.path).map_err(failed)?;
        // The lock tells `remove_leftovers` that the folder is in use.
        let _lock = fs::File::open(staging.path()).inspect(|folder| drop(folder.try_lock()));
        let root = staging.path().join("sorted");
        let mut taken = HashSet::new();
        let folders = Vec::from_iter(self.classes.iter().map(|class| unused(folder_name(class).into(), &mut taken)));
        fs::create_dir(&root).map_err(failed)?;
        keep_to_readers_of_data(&root, self.path);
        for Placed { original, class, .. } in &self.files {
            check_interrupt()?;
            let folder = class.map_or(Path::new(UNLABELED), |class| &folders[class]);
            let place = root.join(unused(folder.join(original.file_name().unwrap_or_default()), &mut taken));
            // Resolve symbolic links, since a relative link would break in its new folder. Skip broken links.
            let Ok(original) = original.canonicalize() else { continue };
            fs::create_dir_all(root.join(folder)).map_err(failed)?;
            // Where the file system supports it, the copy is a reflink, which shares its blocks until either file is
            // changed.
            if !(with_links && fs::hard_link(&original, &place).is_ok()) {
                fs::copy(&original, &place).map_err(|cause| {
                    Error::write(self.path, format!("copying {}: {}", original.display(), cause.kind()))
                })?;
            }
        }
        if self.path.exists() {
            fs::remove_dir(self.path).map_err(failed)?;
        }
        fs::rename(root, self.path).map_err(failed)?;
        let all = self.files.len();
        let given = self.given;
        let left = self.files.iter().filter(|file| file.class.is_none()).count();
        let counts = format!("{given} by their labels, {} by prediction, {left} left unlabeled", all - given - left);
        log::info!("sorted {all} files into {}: {counts}", self.path.display());
        Ok(())
    }
}

/// A class as the name of one folder that is not hidden, on any system.
fn folder_name(class: &str) -> String {
    let safe = |c: char| if c.is_control() || r#"/\:*?"<>|"#.contains(c) { '_' } else { c };
    let name = String::from_iter(class.chars().map(safe).take(MOST_NAME_CHARS));
    let name = name.trim_end_matches(['.', ' ']);
    let is_reserved = RESERVED.split(' ').any(|reserved| reserved.eq_ignore_ascii_case(name));
    if name.is_empty() || name.starts_with('.') || is_reserved { format!("_{name}") } else { name.into() }
}

/// The path, with a number before its extension if it is `taken`. Letter case is ignored, as some file systems ignore
/// it.
fn unused(wanted: PathBuf, taken: &mut HashSet<String>) -> PathBuf {
    let mut path = wanted.clone();
    let mut number = 1_u64;
    while !taken.insert(path.to_string_lossy().to_lowercase()) {
        // After 9, jump to the count of all names, so that many files of one name do not take quadratic time.
        number = if number < 9 { number + 1 } else { (number + 1).max(taken.len() as u64) };
        let mut name = wanted.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        name.extend(wanted.extension().into_iter().flat_map(|extension| [".".as_ref(), extension]));
        path = wanted.with_file_name(name);
    }
    path
}
