//! Reads all the images for training.

use super::image_store::ImageStore;
use super::readable::{Found, Payload, Piece, Readable, Stream};
use super::refusals::{check_array_options, refuse_text_column};
use super::streams::ImageStream;
use super::training_labels::{label_examples, task_of};
use super::{ReadOptions, ReaderOptions, originals};
use crate::Result;
use crate::data::dataset::{Dataset, Examples, ImageSize, Images, Input, Purpose, Resolution, Schema};
use crate::data::formats::{Folder, Format, ImageFile, MemoryBudget, PixelScale, added_ids, decode, image_format};
use crate::data::io::{Source, limits};
use crate::data::labels::{Ids, RawLabels, RowFinder, folder_labels, report_unused_labels};
use crate::notices::note;
use crate::parallel;
use crate::settings::{IGNORE, IMAGE_SIZE, SHEET, UNLABELED};

/// By default, a folder's images are scaled down to the area of a square with this side.
const LARGEST_SIDE: usize = 64;

impl Readable for Images {
    fn is_in(&self, found: &Found) -> bool {
        found.format == Format::Idx || found.folder.as_ref().is_some_and(Folder::has_images)
    }

    fn load(&self, Found { source, folder, options, .. }: Found) -> Result<Dataset> {
        if let Some(folder) = folder {
            return load_images(ImageStream::of(folder)?, options);
        }
        let file = ImageFile::open(source)?;
        check_array_options(source, options)?;
        if !options.ignore.is_empty() {
            return source.refuse(format!("images have no columns; leave out {IGNORE}"));
        }
        load_images(ImageStream::Idx(file), options)
    }

    fn stream(&self, source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Box<dyn Stream>> {
        refuse_text_column(source, options)?;
        let remedy = "the model was trained on images; give a folder of them, one image or an IDX file";
        let mut images = ImageStream::open(source, remedy)?;
        if options.sheet.is_some() {
            return source.refuse(format!("{SHEET} is for tables; leave it out"));
        }
        images.set_scale(&PixelScale::of(schema));
        images.prepare(self.size)?;
        Ok(Box::new(ResizedImages { images, size: self.size }))
    }

    fn own_files(&self, folder: Folder) -> Option<Result<Folder>> {
        Some(folder.into_images())
    }

    fn payload<'a>(&self, _: &'a Input) -> Payload<'a> {
        let formats = "JPEG, PNG, WebP, BMP, TIFF or GIF file";
        Payload::File { what: "image", media_type: "image/*", formats, is_known: |bytes| image_format(bytes).is_some() }
    }
}

/// Reads the images of `own`, which is the main source, and then those of the `unlabeled` sources.
fn load_images(own: ImageStream, options: &ReadOptions) -> Result<Dataset> {
    let source = &own.source().clone();
    let mut streams = vec![own];
    for more in &options.unlabeled {
        let remedy = format!("{UNLABELED} needs images too; give a folder of them, or an IDX file");
        streams.push(ImageStream::open(more, &remedy)?);
    }
    // Decoding takes long, so a folder's labels are read and checked first. An IDX file's labels wait until its images
    // have been read, because its header may state more images than there is memory to label.
    let added = || streams[1..].iter().flat_map(|more| added_ids(more.source(), more.folder(), more.count()));
    let ids = streams[0].folder().map(|folder| Vec::from_iter(folder.ids().into_iter().chain(added())));
    let required = options.purpose == Purpose::Training;
    let own_folder = streams[0].folder().zip(ids.as_ref());
    let pictures = || originals::of_pictures(streams.iter().map(|stream| (stream.folder(), stream.count())));
    let raw = own_folder.map(|(folder, ids)| folder_labels(folder, ids, pictures(), &options.label_files(), required));
    let mut raw = raw.transpose()?;
    raw.iter_mut().try_for_each(|raw| task_of(source, raw, options, true).map(drop))?;

    let size = choose_size(&streams[0], options);
    streams.iter().try_for_each(|stream| stream.prepare(size))?;
    let scale = match &options.like {
        Some(schema) => PixelScale::of(schema),
        None => fit_scale(source, &Vec::from_iter(streams.iter().filter_map(ImageStream::folder)), options)?,
    };
    streams.iter_mut().for_each(|stream| stream.set_scale(&scale));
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
        None => {
            options.label_files().add_to(&mut raw, streams[0].count(), &Ids::Numbers, originals::of_idx(&streams))?
        }
    }
    let folders = streams.iter().filter_map(ImageStream::folder);
    let mut data = label_examples(source, Examples::Images(store.finish()?), raw, ids, &is_read, folders, options)?;
    scale.store_in(&mut data.schema);
    Ok(data)
}

/// The schema for reading these images at `size` where there is no model, with the scale that training would choose.
pub fn image_schema(source: &Source, size: ImageSize) -> Result<Schema> {
    let mut schema = Schema::new(Input::Images(size), None);
    if matches!(Format::of(source), Ok(Format::Folder | Format::Image)) {
        fit_scale(source, &[&Folder::open(source)?], &ReadOptions::default())?.store_in(&mut schema);
    }
    Ok(schema)
}

/// The scale that suits all images of these folders. It must be known before the first image is stored, so the images
/// that it depends on are decoded twice. Of the other images, only the header is read here.
fn fit_scale(source: &Source, folders: &[&Folder], options: &ReadOptions) -> Result<PixelScale> {
    let files = Vec::from_iter(folders.iter().flat_map(|folder| &folder.files));
    let budget = MemoryBudget::new(limits::DECODING_BYTES);
    let mut levels = Vec::new();
    let mut done = 0;
    for batch in files.chunks(64 * rayon::current_num_threads()) {
        // A file that cannot be read is reported when its pixels are wanted.
        levels.extend(parallel::flat_map_indices(batch.len(), |i| decode::levels(batch[i], &budget).ok()?));
        done += batch.len();
        if !levels.is_empty() {
            options.report_progress(done, files.len())?;
        }
    }
    let mut scale = PixelScale::fit(&levels);
    scale.doubts_alpha = !options.basic_reading && !files.is_empty();
    scale.notes().for_each(|note| note!("pixel_scale", format!("{source}: {note}")));
    Ok(scale)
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
            wanted.unwrap_or_else(|| median_resolution(folder, options)).with_channels(1)
        }
    }
}

/// The median width and height of a folder's images, scaled down to the largest side.
fn median_resolution(folder: &Folder, options: &ReadOptions) -> Resolution {
    let all = parallel::flat_map_indices(folder.files.len(), |i| decode::resolution(&folder.files[i]).ok());
    let median = |side: fn(&Resolution) -> usize| {
        let mut sides: Vec<usize> = all.iter().map(side).collect();
        if sides.is_empty() { 1 } else { *sides.select_nth_unstable((all.len() - 1) / 2).1 }
    };
    let median = Resolution { width: median(|size| size.width), height: median(|size| size.height) };
    let chosen = median.within(options.largest_side.unwrap_or(LARGEST_SIDE));
    if all.iter().any(|&own| own != chosen) {
        let from = if chosen == median { "their median size".into() } else { format!("from a median of {median}") };
        note!(
            "image_size",
            format!("images are resized to {chosen} (width x height), {from}"),
            format!("{IMAGE_SIZE} overrides this")
        );
    }
    chosen
}

/// Images at a model's size.
struct ResizedImages {
    images: ImageStream,
    size: ImageSize,
}

impl Stream for ResizedImages {
    fn count(&self) -> usize {
        self.images.count()
    }

    /// An unreadable image is all zeros.
    fn read(&mut self, _: usize) -> Result<Piece> {
        let size = self.size;
        let pictures = self.images.read(limits::chunk_len(size.bytes()), Resolution::of(size))?;
        let mut pixels = Vec::with_capacity(pictures.len() * size.bytes());
        for picture in &pictures {
            match picture {
                Some(picture) => picture.append_to(&mut pixels, size.channels),
                None => pixels.resize(pixels.len() + size.bytes(), 0),
            }
        }
        let unreadable = pictures.iter().map(Option::is_none).collect();
        Ok(Piece { examples: Examples::Images(Images { size, pixels: pixels.into() }), ids: Vec::new(), unreadable })
    }

    fn folder(&self) -> Option<&Folder> {
        self.images.folder()
    }

    fn originals(&self) -> Result<RowFinder> {
        // A damaged header may state any count, so the file is read to its end before memory is taken for that many
        // labels.
        let mut file = ImageFile::open(self.images.source())?;
        let len = limits::chunk_len(file.size.bytes());
        (0..file.count).step_by(len).try_for_each(|_| file.read(len, &mut Vec::new()))?;
        Ok(originals::of_idx(std::slice::from_ref(&self.images)))
    }
}
