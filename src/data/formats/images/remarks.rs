//! Image files that were read with some loss, gathered for one warning of each kind.

use std::collections::BTreeMap;

use crate::data::formats::{Folder, count_files, list_files};
use crate::notices::warning;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    /// The file is a stack of slices, a series in time or an animation.
    PagesLeftOut,
    ChannelsLeftOut {
        read: usize,
    },
    ChannelsMissing {
        wanted: usize,
    },
    /// The image's values lie well outside the range that is scaled to bytes.
    Clipped,
    /// The image's values vary, but hardly any contrast is left in 8 bits.
    Flat,
    /// The image has 8 bits, whereas the data set's deeper images are scaled.
    NotScaled,
    /// The image's last band is marked as opacity, but is hardly anywhere opaque.
    FalseOpacity,
}

/// The ids of files, by remark.
#[derive(Default)]
pub struct Remarks(BTreeMap<Remark, Vec<String>>);

impl Remarks {
    pub fn add(&mut self, id: &str, remarks: Vec<Remark>) {
        remarks.into_iter().for_each(|remark| self.0.entry(remark).or_default().push(id.into()));
    }

    pub fn report(self, folder: &Folder) {
        const ALIKE: &str = "save all images in the same way";
        for (remark, ids) in self.0 {
            let files = count_files(ids.len());
            let (problem, remedy) = match remark {
                Remark::PagesLeftOut => (
                    format!("only the first image is read of {files} with several pages or frames"),
                    "save each as a file of its own, or save channels as an ImageJ hyperstack or OME-TIFF",
                ),
                Remark::ChannelsLeftOut { read: 1 } => (
                    format!("only the first channel is read of {files}, as it was when the model was trained"),
                    "train a new model on such files to use the others",
                ),
                Remark::ChannelsLeftOut { read } => (
                    format!("only the first {read} channels are read of {files} with more"),
                    "put the channels that matter first",
                ),
                Remark::ChannelsMissing { wanted } => {
                    (format!("{wanted} separate channels are expected, and not found in {files}"), ALIKE)
                }
                Remark::Clipped => (
                    format!("values well outside the range that the model scales from are clipped in {files}"),
                    "check the exposure and the bit depth",
                ),
                // Some images of nothing but background are normal.
                Remark::Flat if 4 * ids.len() < folder.files.len() => continue,
                Remark::Flat => (
                    format!("almost no contrast is left in {files} whose values fill little of the range"),
                    "check the exposure and the bit depth, or train a new model on such images alone",
                ),
                Remark::FalseOpacity => (
                    format!(
                        "the last band is left out of {files}, as it is marked as alpha, though it does not look like transparency"
                    ),
                    "to learn from it, save it among the first three",
                ),
                Remark::NotScaled => {
                    (format!("images of more than 8 bits are scaled by their range, but not {files} of 8 bits"), ALIKE)
                }
            };
            warning!("image_changed", format!("{}: {problem} ({})", folder.source, list_files(&ids, 3)), remedy);
        }
    }
}
