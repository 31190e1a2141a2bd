//! Reads all the images for training.

use super::streams::ImageStream;
use super::{Purpose, ReadOptions, task_of, visible_labels};
use crate::Result;
use crate::data::dataset::{Cache, Dataset, Examples, ImageSize, Input, Origin, Resolution, Schema, median_resolution};
use crate::data::formats::added_ids;
use crate::data::io::limits;
use crate::data::labels::{Ids, RawLabels};

pub fn load_images(own: ImageStream, options: &ReadOptions) -> Result<Dataset> {
    let source = &own.source().clone();
    let mut streams = vec![own];
    for more in &options.unlabeled {
        streams.push(ImageStream::open(more, "--unlabeled needs images too; give a folder of them, or an IDX file")?);
    }
    // Decoding takes long, so mistakes in the labels are reported first.
    let added = || streams[1..].iter().flat_map(|more| added_ids(more.source(), more.folder(), more.count()));
    let ids = streams[0].folder().map(|folder| Vec::from_iter(folder.ids().into_iter().chain(added())));
    let required = options.purpose == Purpose::Training;
    let folder_labels =
        streams[0].folder().zip(ids.as_ref()).map(|(own, ids)| own.labels(ids, &options.labels, required));
    let folder_labels = folder_labels.transpose()?;
    folder_labels.iter().try_for_each(|raw| task_of(source, raw, options, true).map(drop))?;

    let size = choose_size(&streams[0], options);
    streams.iter().try_for_each(|stream| stream.prepare(size))?;
    let (mut cache, mut is_read) = (Cache::new(size, options.like.is_none()), Vec::new());
    let total = streams.iter().map(ImageStream::count).sum();
    // Enough to keep every thread busy, and few enough for progress to show.
    let batch = (64 * rayon::current_num_threads()).min(4 * limits::chunk_len(size.bytes()));
    for stream in &mut streams {
        let end = is_read.len() + stream.count();
        while is_read.len() < end {
            let pictures = stream.read(batch, Resolution::of(size))?;
            cache.extend(pictures.iter().flatten())?;
            is_read.extend(pictures.iter().map(Option::is_some));
            options.progress.iter().try_for_each(|progress| progress.report(is_read.len(), total))?;
        }
        stream.unreadable().map_or(Ok(()), |(folder, unreadable)| unreadable.report_skipped(folder))?;
    }

    let mut raw = folder_labels.unwrap_or_else(|| RawLabels::blank(total));
    match streams[0].folder() {
        Some(folder) => folder.report_unused_labels(&raw, &is_read, &options.labels),
        None => raw.add_files(&options.labels, streams[0].count(), &Ids::Numbers)?,
    }
    let lost = streams.iter().filter_map(|stream| Some(stream.unreadable()?.1));
    let origin = Origin::new(ids, &raw).without(&is_read, lost);
    raw.retain(&is_read);
    let (labels, classes) = visible_labels(source, &raw, options, true)?;
    let images = cache.finish()?;
    let schema = Schema::new(Input::Images(images.size), classes);
    Ok(Dataset { schema, examples: Examples::Images(images), labels, groups: None, origin })
}

/// Files count as grey until one with colour is decoded.
fn choose_size(own: &ImageStream, options: &ReadOptions) -> ImageSize {
    if let Some(&Input::Images(size)) = options.model_input() {
        return options.image_size.map_or(size, |it| it.with_channels(size.channels));
    }
    let wanted = options.image_size.or(options.usual_image_size);
    match own {
        ImageStream::Idx(file) => wanted.map_or(file.size, |it| it.with_channels(file.size.channels)),
        ImageStream::Files { folder, .. } => {
            wanted.unwrap_or_else(|| median_resolution(folder, options.largest_side)).with_channels(1)
        }
    }
}
