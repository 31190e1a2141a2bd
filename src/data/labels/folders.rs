//! The labels of a folder's files, from the names of its sub-folders or from label files.

use std::collections::HashSet;

use super::{Ids, LabelFiles, RawLabels};
use crate::Result;
use crate::data::formats::{FILES_NAMED, Folder, Format, count_files, list_files};
use crate::data::io::Source;
use crate::data::strings::fold;

/// The labels of the examples with these `ids`, which begin with the folder's own files. Label files, if there are
/// any, replace the folder names entirely. With `required`, a folder that has neither is refused.
pub fn folder_labels(folder: &Folder, ids: &[String], files: &LabelFiles, required: bool) -> Result<RawLabels> {
    let mut raw = RawLabels::blank(ids.len());
    if files.labels.is_empty() {
        if required && folder.files.iter().all(|file| file.class().is_none()) {
            let remedy = "put the labeled files in one folder per class, or give labels with --labels FILE";
            return folder.source.refuse(format!("no example has a label; {remedy}"));
        }
        raw.add_folder_names(&folder.source, folder.files.iter().map(|file| file.class()));
    }
    for file in files.labels.iter().filter(|_| !folder.is_list()) {
        // Labels without ids would depend on the order of the files, which the user cannot see.
        if matches!(Format::of(file)?, Format::Idx | Format::Npy | Format::Labels) {
            return file.refuse("it does not name the files; give a table with the columns file and label");
        }
    }
    if !files.labels.is_empty() || !files.corrections.is_empty() {
        files.add_to(&mut raw, folder.files.len(), &Ids::paths(ids.iter().map(String::as_str)))?;
    }
    if !files.labels.is_empty() {
        report_replaced_classes(folder, &raw);
    }
    Ok(raw)
}

/// Warns of files that the label files leave unlabeled though their folder is named after a class. The user probably
/// expected those folder names to count as well.
fn report_replaced_classes(folder: &Folder, raw: &RawLabels) {
    let classes: HashSet<_> = raw.labels.iter().flatten().map(|label| fold(&label.text)).collect();
    let unlabeled = folder.files.iter().zip(&raw.labels).filter(|(_, label)| label.is_none());
    let lost = unlabeled.filter_map(|(file, _)| file.class()).filter(|class| classes.contains(&fold(class))).count();
    if lost > 0 {
        let files = count_files(lost);
        let remedy = "`scant suggest --with-labeled` lists them";
        log::warn!("--labels replaces folder names, so {files} in class folders have no label; {remedy}");
    }
}

/// Warns of labels that label files give to unreadable files.
pub fn report_unused_labels(folder: &Folder, raw: &RawLabels, is_read: &[bool], label_files: &[Source]) {
    let lost = (0..folder.files.len()).filter(|&i| !is_read[i] && raw.labels[i].is_some());
    let lost: Vec<String> = lost.map(|i| folder.files[i].id.clone()).collect();
    if !lost.is_empty() && !label_files.is_empty() {
        let names = list_files(&lost, FILES_NAMED);
        log::warn!("--labels names files that cannot be read, so their labels are unused: {names}");
    }
}
