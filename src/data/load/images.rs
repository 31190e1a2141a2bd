//! Reads all the images for training.

use rayon::prelude::*;

use super::ReadOptions;
use super::image_store::ImageStore;
use super::streams::ImageStream;
use super::training_labels::{label_examples, task_of};
use crate::Result;
use crate::data::dataset::{Dataset, Examples, ImageSize, Input, Purpose, Resolution};
use crate::data::formats::{Folder, added_ids, decode};
use crate::data::io::limits;
use crate::data::labels::{Ids, RawLabels, add_label_files, folder_labels, report_unused_labels};

/// By default, a folder's images are scaled down to the area of a square with this side.
const LARGEST_SIDE: usize = 64;

/// Reads the images of `own`, which is the main source, and then those of the `--unlabeled` sources.
pub fn load_images(own: ImageStream, options: &ReadOptions) -> Result<Dataset> {
    let source = &own.source().clone();
    let mut streams = vec![own];
    for more in &options.unlabeled {
        streams.push(ImageStream::open(more, "--unlabeled needs images too; give a folder of them, or an IDX file")?);
    }
    // Decoding takes long, so a folder's labels are read and checked first. An IDX file's labels wait until its images
    // have been read, because its header may state more images than there is memory to label.
    let added = || streams[1..].iter().flat_map(|more| added_ids(more.source(), more.folder(), more.count()));
    let ids = streams[0].folder().map(|folder| Vec::from_iter(folder.ids().into_iter().chain(added())));
    let required = options.purpose == Purpose::Training;
    let own_folder = streams[0].folder().zip(ids.as_ref());
    let raw = own_folder.map(|(folder, ids)| folder_labels(folder, ids, &options.labels, required)).transpose()?;
    raw.iter().try_for_each(|raw| task_of(source, raw, options, true).map(drop))?;

    let size = choose_size(&streams[0], options);
    streams.iter().try_for_each(|stream| stream.prepare(size))?;
    let mut store = ImageStore::new(size, options.like.is_none());
    let mut is_read = Vec::new();
    let total = streams.iter().map(ImageStream::count).sum();
    // A batch has enough images to keep every thread busy, and few enough for the progress to move often.
    let batch = (64 * rayon::current_num_threads()).min(4 * limits::chunk_len(size.bytes()));
    for stream in &mut streams {
        let end = is_read.len() + stream.count();
        while is_read.len() < end {
            let pictures = stream.read(batch, Resolution::of(size))?;
            store.extend(pictures.iter().flatten())?;
            is_read.extend(pictures.iter().map(Option::is_some));
            options.report_progress(is_read.len(), total)?;
        }
        stream.folder().map_or(Ok(()), Folder::report_skipped)?;
    }

    let mut raw = raw.unwrap_or_else(|| RawLabels::blank(total));
    match streams[0].folder() {
        Some(folder) => report_unused_labels(folder, &raw, &is_read, &options.labels),
        None => add_label_files(&mut raw, &options.labels, streams[0].count(), &Ids::Numbers)?,
    }
    let folders = streams.iter().filter_map(ImageStream::folder);
    label_examples(source, Examples::Images(store.finish()?), raw, ids, &is_read, folders, options)
}

/// The size that all images are brought to. A folder starts with one channel, and the [`ImageStore`] changes to three
/// if it meets an image with colour.
fn choose_size(own: &ImageStream, options: &ReadOptions) -> ImageSize {
    if let Some(&Input::Images(size)) = options.model_input() {
        return options.image_size.map_or(size, |wanted| wanted.with_channels(size.channels));
    }
    let wanted = options.image_size.or(options.usual_image_size);
    match own {
        ImageStream::Idx(file) => wanted.map_or(file.size, |wanted| wanted.with_channels(file.size.channels)),
        ImageStream::Files { folder, .. } => {
            wanted.unwrap_or_else(|| median_resolution(folder, options.largest_side)).with_channels(1)
        }
    }
}

/// The median width and height of a folder's images, scaled down to `largest_side`.
fn median_resolution(folder: &Folder, largest_side: Option<usize>) -> Resolution {
    let all: Vec<Resolution> = folder.files.par_iter().filter_map(|file| decode::resolution(file).ok()).collect();
    let median = |side: fn(&Resolution) -> usize| {
        let mut sides: Vec<usize> = all.iter().map(side).collect();
        if sides.is_empty() { 1 } else { *sides.select_nth_unstable((all.len() - 1) / 2).1 }
    };
    let median = Resolution { width: median(|size| size.width), height: median(|size| size.height) };
    let chosen = median.within(largest_side.unwrap_or(LARGEST_SIDE));
    if all.iter().any(|&own| own != chosen) {
        let from = if chosen == median { "their median size".into() } else { format!("from a median of {median}") };
        log::info!("images are resized to {chosen} (width x height), {from}; --image-size overrides this");
    }
    chosen
}
