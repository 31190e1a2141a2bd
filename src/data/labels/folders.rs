//! The labels of a folder's files, from the names of its sub-folders and from label files.

use std::collections::BTreeSet;

use super::{Ids, LabelFiles, Mention, RawLabels};
use crate::data::dataset::Originals;
use crate::data::formats::{FILES_NAMED, Folder, Format, list_files};
use crate::data::io::Source;
use crate::data::strings::{NameIndex, list, quote, suggest};
use crate::notices::{note, warning};
use crate::settings::{FOLDER_CLASSES, LABELS, LABELS_FILE};
use crate::{Result, notices};

/// The labels of the examples with these `ids`, which begin with the folder's own files. With `required`, a folder that
/// has neither class folders nor label files is refused.
pub fn folder_labels(
    folder: &Folder,
    ids: &[String],
    originals: impl Originals + 'static,
    files: &LabelFiles,
    required: bool,
) -> Result<RawLabels> {
    for file in files.labels.iter().filter(|_| !folder.is_list()) {
        // Labels without ids would depend on the order of the files, which the user cannot see.
        if matches!(Format::of(file)?, Format::Idx | Format::Npy | Format::Labels) {
            return file.refuse("it does not name the files; give a table with the columns file and label");
        }
    }
    let classes = class_folders(folder, files)?;
    if required && classes.is_empty() && files.labels.is_empty() {
        let remedy = format!("put the labeled files in one folder per class, or give labels with {LABELS_FILE}");
        return folder.source.refuse(format!("no example has a label; {remedy}"));
    }
    let mut raw = RawLabels::blank(ids.len());
    let names = Vec::from_iter(folder.files.iter().map(|file| file.class()));
    raw.add_folder_names(&folder.source, &names, |name| classes.contains(name));
    let is_named = !files.labels.is_empty() || !files.corrections.is_empty();
    let ids = Ids::paths(ids.iter().filter(|_| is_named).map(String::as_str));
    files.add_to(&mut raw, folder.files.len(), &ids, originals)?;
    Ok(raw)
}

/// The sub-folders whose names are labels. Other sub-folders only keep the files tidy, as `june/` and `batch_2/` do.
pub fn class_folders<'a>(folder: &'a Folder, files: &LabelFiles) -> Result<BTreeSet<&'a str>> {
    let all = BTreeSet::from_iter(folder.files.iter().filter_map(|file| file.class()));
    match files.folder_classes {
        Some([word]) if word == "all" => return Ok(all),
        Some([word]) if word == "none" => return Ok(BTreeSet::new()),
        Some(names) => {
            let known = Vec::from_iter(all.iter().map(|&name| name.to_owned()));
            let lacks = |name| {
                format!("there is no sub-folder {} for {FOLDER_CLASSES}; {}", quote(name), suggest(name, &known))
            };
            let find = |name| all.get(name).copied().ok_or_else(|| folder.source.error(lacks(name)));
            return names.iter().map(|name| find(name.trim())).collect();
        }
        None if all.is_empty() || files.labels.is_empty() => return Ok(all),
        None => {}
    }
    // The files are read again for their labels, and give their notes then.
    let read =
        |file| files.read_file(&mut RawLabels::blank(0), file, folder.files.len(), &Ids::paths(std::iter::empty()));
    let read = notices::collect(|| files.labels.iter().map(read).collect::<Result<Vec<_>>>()).0?;
    let labeled =
        || read.iter().flat_map(|file| &file.rows).filter_map(|row| Some((&row.mention, &*row.label.as_ref()?.text)));
    let labels = Vec::from_iter(BTreeSet::from_iter(labeled().map(|(_, label)| label)));
    let index = NameIndex::new(&labels);
    // A class folder that has been renamed holds the files whose labels the labeling page copied from its old name.
    let inside = |id: &'_ str| id.split_once('/').map(|(_, rest)| rest.to_owned());
    let has_lost_folder =
        |(row, label): &(&Mention, &str)| row.copies_folder(label) && row.folder().is_some_and(|it| !all.contains(it));
    let orphans = BTreeSet::from_iter(labeled().filter(has_lost_folder).filter_map(|(row, _)| inside(&row.id)));
    let is_orphan = |id: &str| !orphans.is_empty() && inside(id).is_some_and(|rest| orphans.contains(&rest));
    let holders = folder.files.iter().filter(|file| is_orphan(&file.id));
    let renamed = BTreeSet::from_iter(holders.filter_map(|file| file.class()));
    let (named, others): (BTreeSet<&str>, BTreeSet<&str>) =
        all.iter().partition(|name| index.has_one_like(name) || renamed.contains(*name));
    // The labeling page's file lists every class that the project has.
    let lists_all_classes = read.iter().any(|file| file.is_of_page) && !labels.is_empty();
    if others.is_empty() || !(lists_all_classes || (named.is_empty() && labels.len() > 1)) {
        return Ok(all);
    }
    let finding = format!("the labels have no class like {}", list(&Vec::from_iter(others)));
    note!(
        "folders_are_no_classes",
        format!("{}: {finding}, so the names of those folders are no labels", folder.source),
        format!("{FOLDER_CLASSES} overrides this")
    );
    Ok(named)
}

/// Warns of labels that label files give to unreadable files.
pub fn report_unused_labels(folder: &Folder, raw: &RawLabels, is_read: &[bool], label_files: &[Source]) {
    let lost = (0..folder.files.len()).filter(|&i| !is_read[i] && raw.labels[i].is_some());
    let lost: Vec<String> = lost.map(|i| folder.files[i].id.clone()).collect();
    if !lost.is_empty() && !label_files.is_empty() {
        let finding = format!("{LABELS} names files that cannot be read, so their labels are unused");
        warning!("labels_of_unreadable_files", format!("{finding}: {}", list_files(&lost, FILES_NAMED)));
    }
}
