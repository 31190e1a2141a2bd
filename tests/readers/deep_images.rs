//! Images with more than 8 bits in a channel, and other TIFF files from microscopes.

use std::io::Cursor;

use bytemuck::Pod;
use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, Rgb, Rgba};
use scant::data::*;
use tiff::encoder::{TiffEncoder, TiffKind};
use tiff::tags::Tag;

use crate::pictures::*;
use crate::support::*;

/// One row of pixels on a page of a TIFF file.
#[derive(Clone)]
struct Page {
    width: usize,
    planes: Vec<Vec<u8>>,
    numbers: Vec<(Tag, Vec<u16>)>,
    texts: Vec<(Tag, String)>,
}

impl Page {
    fn of<T: Pod>(values: &[T]) -> Self {
        // A type's name begins with `u`, `i` or `f`, and TIFF numbers these kinds in that order.
        let kind = 1 + "uif".find(&std::any::type_name::<T>()[..1]).unwrap() as u16;
        let planes = vec![bytemuck::cast_slice(values).into()];
        (Self { width: values.len(), planes, numbers: Vec::new(), texts: Vec::new() })
            .with(Tag::BitsPerSample, &[8 * size_of::<T>() as u16])
            .with(Tag::SampleFormat, &[kind])
            .with(Tag::PhotometricInterpretation, &[1])
    }

    fn with(mut self, tag: Tag, numbers: &[u16]) -> Self {
        self.numbers.push((tag, numbers.into()));
        self
    }

    fn with_text(mut self, tag: Tag, text: &str) -> Self {
        self.texts.push((tag, text.into()));
        self
    }

    fn with_samples(self, count: u16) -> Self {
        Self { width: self.width / usize::from(count), ..self }.with(Tag::SamplesPerPixel, &[count])
    }

    fn with_palette(self, colours: &[[u16; 3]]) -> Self {
        let map = Vec::from_iter((0..3).flat_map(|channel| colours.iter().map(move |colour| colour[channel])));
        self.with(Tag::PhotometricInterpretation, &[3]).with(Tag::ColorMap, &map)
    }

    fn add_to<K: TiffKind>(&self, file: &mut TiffEncoder<&mut Cursor<Vec<u8>>, K>) {
        let mut page = file.image_directory().unwrap();
        let starts = Vec::from_iter(self.planes.iter().map(|plane| page.write_data(&plane[..]).unwrap() as u32));
        page.write_tag(Tag::StripOffsets, &starts[..]).unwrap();
        page.write_tag(Tag::StripByteCounts, &vec![self.planes[0].len() as u32; starts.len()][..]).unwrap();
        page.write_tag(Tag::ImageWidth, self.width as u32).unwrap();
        page.write_tag(Tag::ImageLength, 1u32).unwrap();
        self.numbers.iter().for_each(|(tag, numbers)| page.write_tag(*tag, &numbers[..]).unwrap());
        self.texts.iter().for_each(|(tag, text)| page.write_tag(*tag, &text[..]).unwrap());
        page.finish().unwrap();
    }
}

fn tiff(pages: &[Page]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut file = TiffEncoder::new(&mut bytes).unwrap();
    pages.iter().for_each(|page| page.add_to(&mut file));
    bytes.into_inner()
}

fn plain<T: Pod>(values: &[T]) -> Vec<u8> {
    tiff(&[Page::of(values)])
}

/// A page for each of these pairs of pixels.
fn stack<T: Pod>(description: &str, pages: &[[T; 2]]) -> Vec<u8> {
    let mut pages = Vec::from_iter(pages.iter().map(|values| Page::of(values)));
    pages[0] = pages[0].clone().with_text(Tag::ImageDescription, description);
    tiff(&pages)
}

fn imagej(images: usize, channels: usize) -> String {
    format!("ImageJ=1.53t\nimages={images}\nchannels={channels}\nhyperstack=true\n")
}

fn ome(order: &str, slices: usize, inside: &str) -> String {
    let pixels = format!(r#"<Pixels DimensionOrder="{order}" SizeC="2" SizeZ="{slices}" SizeT="1">{inside}</Pixels>"#);
    format!(r#"<?xml version="1.0"?><!-- A note --><OME><Image ID="Image:0">{pixels}</Image></OME>"#)
}

fn png16(values: &[u16]) -> Vec<u8> {
    png(ImageBuffer::<Luma<u16>, _>::from_raw(values.len() as u32, 1, values.to_vec()).unwrap())
}

/// The files in order, the first of one class and the others of another.
fn folder(files: &[Vec<u8>]) -> Folder {
    Folder::new(files.iter().enumerate().map(|(i, bytes)| (format!("{}/{i:03}.tif", i.min(1)), bytes)))
}

/// The data and the messages. Prediction and a later round must see the pixels that training sees.
#[track_caller]
fn trained(files: &[Vec<u8>]) -> (Dataset, String) {
    let folder = folder(files);
    let (data, log) = logged(|| folder.load(&ReadOptions::default()).unwrap());
    let stored: Schema = serde_json::from_value(serde_json::json!(data.schema)).unwrap();
    assert_eq!(pixels(&folder.read(&stored, false).unwrap().examples), pixels(&data.examples));
    let again = folder.load(&ReadOptions { like: Some(stored), ..Default::default() }).unwrap();
    assert_eq!((pixels(&again.examples), &again.schema), (pixels(&data.examples), &data.schema));
    (data, log.replace("INFO task: classification, with 2 classes\n", ""))
}

/// Two copies of the file give these pixels, and one message for each of the `messages`.
#[track_caller]
fn assert_reads(file: Vec<u8>, expected: &[u8], messages: &[&str]) {
    let (data, log) = trained(&[file.clone(), file]);
    assert_eq!(pixels(&data.examples), expected.repeat(2), "{log}");
    assert!(log.lines().count() == messages.len() && messages.iter().all(|part| log.contains(part)), "{log}");
}

fn predicted(schema: &Schema, file: Vec<u8>) -> (Chunk, String) {
    logged(|| folder(&[file]).read(schema, false).unwrap())
}

fn schema_without_range(width: usize) -> Schema {
    Schema::new(Input::Images(ImageSize { height: 1, width, channels: 1 }), None)
}

#[test]
fn dim_images_of_every_type_are_scaled_by_the_range_of_all_of_them() {
    let writers: [fn([u16; 3]) -> Vec<u8>; 9] = [
        |values| png16(&values),
        |values| plain(&values),
        |values| plain(&values.map(u32::from)),
        |values| plain(&values.map(|value| value as i16 - 500)),
        |values| plain(&values.map(|value| i32::from(value) + 2_000_000_000)),
        |values| plain(&values.map(f32::from)),
        |values| plain(&values.map(|value| f64::from(value) * 1e-9)),
        |values| png(ImageBuffer::from_fn(3, 1, |x, _| Rgb([values[x as usize]; 3]))),
        |values| encode(ImageBuffer::from_fn(3, 1, |x, _| Rgb([f32::from(values[x as usize]); 3])), ImageFormat::Tiff),
    ];
    for write in writers {
        let (data, log) = trained(&[write([400, 440, 480]), write([520, 560, 600])]);
        assert_eq!(pixels(&data.examples), [0, 51, 102, 153, 204, 255], "{log}");
        assert!(log.lines().count() == 1 && log.starts_with("INFO") && log.contains("scaled"), "{log}");
        // A new image is scaled by the stored range, and not by its own.
        let (chunk, log) = predicted(&data.schema, write([440, 480, 610]));
        assert_eq!((pixels(&chunk.examples), &*log), (&[51, 102, 255][..], ""));
    }
}

#[test]
fn unlabeled_images_count_towards_the_range() {
    let more = Folder::new([("1.png", png16(&[400, 600]))]);
    let options = ReadOptions { unlabeled: vec![more.at("")], ..Default::default() };
    let data = folder(&[png16(&[440, 480]), png16(&[520, 560])]).load(&options).unwrap();
    assert_eq!(pixels(&data.examples), [51, 102, 153, 204, 0, 255]);
}

#[test]
fn images_that_fill_their_range_keep_it_and_store_nothing() {
    for file in [png16(&[257 * 10, 257 * 200]), plain(&[10.0f32 / 255.0, 200.0 / 255.0])] {
        assert_reads(file.clone(), &[10, 200], &[]);
        let schema = serde_json::json!(trained(&[file.clone(), file]).0.schema).to_string();
        assert!(!schema.contains("range"), "{schema}");
    }
}

#[test]
fn hot_pixels_missing_values_and_transparent_pixels_do_not_set_the_range() {
    assert_reads(png16(&[400, 400, 65535, 440, 600, 600]), &[0, 0, 255, 51, 255, 255], &["400 to 600"]);
    assert_reads(plain(&[f32::NAN, f32::MIN, f32::INFINITY, 400.0, 600.0]), &[0, 0, 255, 0, 255], &["400 to 600"]);
    let marked = Page::of(&[-9999.9f32, -9999.9, 400.0, 440.0, 600.0]).with_text(Tag::GdalNodata, "-9999.9");
    assert_reads(tiff(&[marked]), &[0, 0, 0, 51, 255], &["400 to 600"]);
    let partly_clear = [[9000, 0], [9000, 0], [400, 65535], [440, 65535], [600, 65535u16]];
    let image = ImageBuffer::from_fn(5, 1, |x, _| Rgba([0, 0, 0, 1].map(|c| partly_clear[x as usize][c])));
    assert_reads(png(image), &[255, 255, 0, 51, 255], &["400 to 600"]);
}

#[test]
fn one_overexposed_image_is_clipped_and_named() {
    let mut files = vec![png16(&[400, 440, 600]); 24];
    files[7] = png16(&[60_000, 65_535, 65_535]);
    let (data, log) = trained(&files);
    assert_eq!(pixels(&data.examples)[18..24], [0, 51, 255, 255, 255, 255]);
    assert!(log.contains("clipped in 1 file (\"1/007.tif\")"), "{log}");
}

#[test]
fn images_that_do_not_suit_the_models_range_are_named() {
    let dim = trained(&[png16(&[400, 440]), png16(&[560, 600])]).0.schema;
    for (schema, file, expected, warning) in [
        (&dim, png16(&[6400, 9600]), [255, 255], "clipped"),
        (&dim, grey(2, 1, 77), [77, 77], "1 file of 8 bits"),
        (&schema_without_range(2), png16(&[400, 600]), [2, 2], "almost no contrast"),
        (&schema_without_range(2), plain(&[400f32, 600.0]), [0, 0], "another scale"),
        (&schema_without_range(2), plain(&[400i16, 600]), [0, 0], "another scale"),
    ] {
        let (chunk, log) = predicted(schema, file);
        assert_eq!((pixels(&chunk.examples), chunk.unreadable[0]), (&expected[..], warning == "another scale"));
        assert!(log.lines().count() == 1 && log.starts_with("WARN") && log.contains(warning), "{log}");
    }
}

#[test]
fn channels_become_colours_however_the_file_holds_them() {
    let (first, second, other) = ([1u8, 2], [3, 4], [9, 9]);
    let (expected, note, pages) = (&[1, 3, 0, 2, 4, 0], "as red and green", "several pages");
    assert_reads(stack(&imagej(2, 2), &[first, second]), expected, &[note]);
    assert_reads(stack(&imagej(4, 2), &[first, second, other, other]), expected, &[note, pages]);
    assert_reads(stack(&ome("XYCZT", 1, "<TiffData/>"), &[first, second]), expected, &[note]);
    assert_reads(stack(&ome("XYZCT", 2, ""), &[first, other, second, other]), expected, &[note, pages]);
    let swapped = r#"<TiffData FirstC="1" IFD="0"/><TiffData FirstC="0" IFD="1"/>"#;
    assert_reads(stack(&ome("XYCZT", 1, swapped), &[second, first]), expected, &[note]);
    assert_reads(stack(r#"{"shape": [2, 1, 2], "axes": "CYX"}"#, &[first, second]), expected, &[note]);
    assert_reads(tiff(&[Page::of(&[1u8, 3, 2, 4]).with_samples(2)]), expected, &[note]);
    let planar = Page { planes: vec![first.into(), second.into()], ..Page::of(&[0u8; 4]).with_samples(2) };
    assert_reads(tiff(&[planar.with(Tag::PlanarConfiguration, &[2])]), expected, &[note]);
    let tinted = |values: [u8; 2]| Page::of(&values).with_palette(&[[0, 60_000, 0]; 256]);
    assert_reads(
        tiff(&[tinted(first).with_text(Tag::ImageDescription, &imagej(2, 2)), tinted(second)]),
        expected,
        &[note],
    );
    let four = stack(&imagej(4, 4), &[first, second, [5, 6], other]);
    assert_reads(four, &[1, 3, 5, 2, 4, 6], &["as red, green and blue", "only the first 3 channels"]);
}

#[test]
fn each_channel_has_a_range_of_its_own() {
    let file = |pages: [[u16; 2]; 2]| stack(&imagej(2, 2), &pages);
    let (data, log) = trained(&[file([[0, 2000], [100, 102]]), file([[8000, 10_000], [104, 110]])]);
    assert_eq!(pixels(&data.examples), [0, 0, 0, 51, 51, 0, 204, 102, 0, 255, 255, 0]);
    assert!(log.lines().count() == 1 && log.contains("green (scaled from 100 to 110)"), "{log}");
    assert!(predicted(&data.schema, grey(2, 1, 5)).1.contains("2 separate channels are expected"));
}

#[test]
fn other_pages_and_frames_get_a_warning_and_thumbnails_do_not() {
    let pages = [[1u8, 2], [3, 4]];
    let absurd = [imagej(usize::MAX, usize::MAX), imagej(2, 0), imagej(3, 3), "<OME".into()];
    for description in ["", "ImageJ=1.53t\nimages=2\nslices=2\n"].map(String::from).into_iter().chain(absurd) {
        assert_reads(stack(&description, &pages), &[1, 2], &["WARN"]);
    }
    assert_reads(stack(&imagej(2, 2), &pages[..1]), &[1, 2], &["several pages"]);
    assert_reads(tiff(&[Page::of(&pages[0]), Page::of(&[1u8]).with(Tag::NewSubfileType, &[1])]), &[1, 2], &[]);
    let mut gif = Vec::new();
    let frames = [squares(), squares()].map(|it| image::Frame::new(DynamicImage::from(it).into_rgba8()));
    image::codecs::gif::GifEncoder::new(&mut gif).encode_frames(frames).unwrap();
    assert_reads(gif, &squares(), &["pages or frames"]);
}

#[test]
fn palettes_and_grey_with_transparency_are_read() {
    let colours =
        |count: usize, factor: u16| Vec::from_iter((0..count).map(|i| COLOURS[i % 6].map(|c| factor * u16::from(c))));
    let expected = &[COLOURS[2], COLOURS[0], COLOURS[1]].concat();
    for factor in [1, 256, 257] {
        assert_reads(tiff(&[Page::of(&[2u8, 0, 1]).with_palette(&colours(256, factor))]), expected, &[]);
    }
    let packed = Page { width: 3, ..Page::of(&[0x20u8, 0x10]) }.with(Tag::BitsPerSample, &[4]);
    let (packed, mut big) = (packed.with_palette(&colours(16, 257)), Cursor::new(Vec::new()));
    packed.add_to(&mut TiffEncoder::new_big(&mut big).unwrap());
    assert_reads(tiff(&[packed]), expected, &[]);
    assert_reads(big.into_inner(), expected, &[]);
    let partly_clear = Page::of(&[0u8, 0, 0, 51, 0, 255]).with_samples(2).with(Tag::ExtraSamples, &[2]);
    assert_reads(tiff(&[partly_clear]), &[255, 204, 0], &[]);
}

#[test]
fn damaged_files_of_these_kinds_are_unreadable() {
    let short_palette = tiff(&[Page::of(&[200u8]).with_palette(&[[1, 2, 3]; 4])]);
    let short_strip = tiff(&[Page { width: 5000, ..Page::of(&[1f32]) }]);
    let described = Page::of(&[1u8, 2]).with_text(Tag::ImageDescription, &imagej(2, 2));
    let unlike_channels = tiff(&[described.clone(), Page::of(&[1u8])]);
    let schema = trained(&vec![tiff(&[described, Page::of(&[3u8, 4])]); 2]).0.schema;
    let chunk = folder(&[short_palette, short_strip, unlike_channels]).read(&schema, false).unwrap();
    assert_eq!(chunk.unreadable, [true; 3]);
}

#[test]
fn a_model_without_ranges_for_channels_reads_only_the_first() {
    let channels = stack(&imagej(2, 2), &[[1u8, 2], [3, 4]]);
    let (chunk, log) = predicted(&schema_without_range(2), channels);
    assert!(pixels(&chunk.examples) == [1, 2] && log.contains("only the first channel"), "{log}");
}

#[test]
fn a_fourth_band_that_is_nowhere_opaque_is_no_transparency() {
    let rgba = |values: &[u8]| {
        let page = Page::of(values).with_samples(4).with(Tag::PhotometricInterpretation, &[2]);
        tiff(&[page.with(Tag::BitsPerSample, &[8; 4]).with(Tag::SampleFormat, &[1; 4]).with(Tag::ExtraSamples, &[2])])
    };
    assert_reads(
        rgba(&[200, 10, 20, 40, 30, 220, 50, 90]),
        &[200, 10, 20, 30, 220, 50],
        &["does not look like transparency"],
    );
    assert_reads(rgba(&[200, 10, 20, 255, 30, 220, 50, 0]), &[200, 10, 20, 255, 255, 255], &[]);
}
