//! The pixels that image files give.

use std::sync::{Arc, Mutex};

use image::imageops::{flip_horizontal, flip_vertical, rotate90, rotate180, rotate270};
use image::{DynamicImage, GrayImage, ImageFormat, Luma, LumaA, Rgb, RgbImage, Rgba, RgbaImage};
use scant::Error;
use scant::data::*;

use crate::pictures::*;
use crate::support::*;

/// The files in order, the first of one class and the others of another. Their names do not tell their formats.
fn folder(files: &[Vec<u8>]) -> Folder {
    Folder::new(files.iter().enumerate().map(|(i, bytes)| (format!("{}/{i:03}.jpg", i.min(1)), bytes)))
}

fn load_with(files: &[Vec<u8>], options: &ReadOptions) -> Images {
    let data = folder(files).load(options).unwrap();
    let Examples::Images(images) = data.examples else { panic!("not images") };
    assert_eq!((images.len(), data.schema.input), (files.len(), Input::Images(images.size)));
    images
}

fn load_all(files: &[Vec<u8>]) -> Images {
    load_with(files, &ReadOptions::default())
}

fn sized(size: &str) -> ReadOptions {
    ReadOptions { image_size: Some(size.parse().unwrap()), ..Default::default() }
}

#[track_caller]
fn assert_all_show(images: &Images, expected: &[u8], tolerance: u8) {
    for i in 0..images.len() {
        let error = images.image(i).iter().zip(expected).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
        assert!(images.image(i).len() == expected.len() && error <= tolerance, "image {i} is off by {error}");
    }
}

#[test]
fn every_format_is_recognised_by_its_content() {
    use ImageFormat::*;
    assert_all_show(&load_all(&[Png, WebP, Bmp, Tiff, Gif].map(|format| encode(squares(), format))), &squares(), 0);
    assert_all_show(&load_all(&[png(squares()), with_orientation(&squares(), Jpeg, 1)]), &squares(), 2);
}

#[test]
fn an_animation_gives_its_first_frame() {
    let frames = [squares(), rotate180(&squares())].map(|it| image::Frame::new(DynamicImage::from(it).into_rgba8()));
    let mut gif = Vec::new();
    image::codecs::gif::GifEncoder::new(&mut gif).encode_frames(frames).unwrap();
    assert_all_show(&load_all(&[png(squares()), gif]), &squares(), 0);
}

#[test]
fn one_picture_gives_the_same_pixels_however_it_is_stored() {
    let picture = DynamicImage::from(squares());
    let indices: Vec<Vec<u8>> = (0..16).map(|y| (0..24).map(|x| y / 8 * 3 + x / 8).collect()).collect();
    let files = [
        png(squares()),
        png(picture.to_rgb16()),
        png(picture.to_rgba8()),
        png(picture.to_rgba16()),
        encode(picture.to_rgb16(), ImageFormat::Tiff),
        palette_png(24, 16, &COLOURS, &indices),
        cmyk_tiff(&squares()),
        cmyk_jpeg(),
    ];
    assert_all_show(&load_all(&files), &squares(), 0);
    let smaller = load_with(&files, &sized("7x5"));
    assert_all_show(&smaller, smaller.image(0), 0);
}

#[test]
fn what_is_transparent_is_white() {
    let colour = RgbaImage::from_fn(3, 1, |x, _| Rgba([255, 0, 100, [0, 51, 255][x as usize]]));
    let grey = image::GrayAlphaImage::from_fn(3, 1, |x, _| LumaA([0, [0, 51, 255][x as usize]]));
    let images = load_all(&[png(colour), png(grey)]);
    assert_eq!(images.image(0), [255, 255, 255, 255, 204, 224, 255, 0, 100]);
    assert_eq!(images.image(1), [255, 255, 255, 204, 204, 204, 0, 0, 0]);
}

#[test]
fn every_exif_orientation_is_loaded_upright() {
    let it = &squares();
    let (transposed, transverse) = (flip_horizontal(&rotate90(it)), flip_horizontal(&rotate270(it)));
    let stored = [
        squares(),
        flip_horizontal(it),
        rotate180(it),
        flip_vertical(it),
        transposed,
        rotate270(it),
        transverse,
        rotate90(it),
    ];
    for (format, tolerance) in [(ImageFormat::Png, 0), (ImageFormat::Jpeg, 2)] {
        let files: Vec<_> = stored.iter().zip(1..).map(|(image, tag)| with_orientation(image, format, tag)).collect();
        assert_all_show(&load_all(&files), it, tolerance);
        // With only sideways files, the size still is the upright one.
        assert_eq!(load_all(&files[4..]).size, ImageSize { height: 16, width: 24, channels: 3 });
        assert_all_show(&load_with(&files, &sized("3x2")), load_with(&files, &sized("3x2")).image(0), 16);
    }
}

#[test]
fn the_size_is_the_median_scaled_down_to_the_largest_side() {
    let size = |sizes: &[(u32, u32)], largest_side| {
        let files: Vec<_> = sizes.iter().map(|&(width, height)| grey(width, height, 9)).collect();
        let (images, log) = logged(|| load_with(&files, &ReadOptions { largest_side, ..Default::default() }));
        assert!(images.pixels.iter().all(|&shade| shade == 9));
        (images.size.width, images.size.height, log.contains("`image_size`"))
    };
    assert_eq!(size(&[(32, 20), (32, 20)], None), (32, 20, false));
    assert_eq!(size(&[(5, 90), (30, 20), (200, 8)], None), (30, 20, true));
    assert_eq!(size(&[(150, 150), (150, 150)], None), (64, 64, true));
    assert_eq!(size(&[(400, 100), (400, 100)], None), (128, 32, true));
    assert_eq!(size(&[(400, 100), (400, 100)], Some(200)), (400, 100, false));
    assert_eq!(size(&[(900, 1), (900, 1)], Some(4)), (16, 1, true));
}

#[test]
fn sizes_are_parsed_and_checked() {
    assert_eq!("96x64".parse(), Ok(Resolution { width: 96, height: 64 }));
    assert_eq!(" 32 ".parse(), Ok(Resolution { width: 32, height: 32 }));
    for text in ["", "0", "3x", "-1", "1x2x3", "5000", "99999999999x99999999999"] {
        assert!(text.parse::<Resolution>().is_err(), "{text}");
    }
    let nothing = ReadOptions { image_size: Some(Resolution { width: 0, height: 3 }), ..Default::default() };
    assert_refused(folder(&[dot(0), dot(1)]).load(&nothing), &["cannot be 0x3"]);
    assert_refused(load(&file("x,y\n5,1\n"), &sized("8")), &["leave out `image_size`"]);
}

#[test]
fn shrinking_averages_fine_detail_and_keeps_the_edges() {
    let stripes = GrayImage::from_fn(90, 30, |x, _| Luma([if x % 2 == 0 { 0 } else { 200 }]));
    let edge = GrayImage::from_fn(90, 30, |x, _| Luma([if x < 5 { 200 } else { 0 }]));
    let images = load_with(&[png(stripes), png(edge)], &sized("10"));
    assert!(images.image(0).iter().all(|shade| shade.abs_diff(100) < 8), "{:?}", images.image(0));
    assert!(images.image(1).chunks(10).all(|row| row[0] > 80 && row[3..] == [0; 7]), "{:?}", images.image(1));
}

#[test]
fn there_is_one_channel_only_if_every_image_is_grey() {
    let rgb = |colour| png(RgbImage::from_pixel(1, 1, Rgb(colour)));
    assert_eq!(*load_all(&[dot(1), rgb([2, 2, 2])]).pixels, [1, 2]);
    // Colour comes long after the first images have been stored.
    let count = 64 * rayon::current_num_threads() + 1;
    let files = (0..count).map(|i| (format!("a/{i:06}.png"), dot(i as u8))).chain([("b/b.png".into(), rgb([1, 2, 3]))]);
    let expected: Vec<u8> = (0..count).flat_map(|i| [i as u8; 3]).chain([1, 2, 3]).collect();
    assert_eq!(pixels(&Folder::new(files).load(&ReadOptions::default()).unwrap().examples), expected);
}

#[test]
fn a_model_reads_files_and_idx_alike_in_its_own_size_and_channels() {
    let (grey_idx, labels) = (file(idx(&[2, 1, 2], &[1, 2, 3, 4])), label_file(idx(&[2], &[0, 1])));
    let from_idx = load(&grey_idx, &labels).unwrap().schema;
    let chunk =
        folder(&[grey(5, 5, 7), png(RgbImage::from_pixel(4, 3, Rgb([255, 0, 0])))]).read(&from_idx, true).unwrap();
    assert_eq!(pixels(&chunk.examples), [7, 7, 76, 76]);
    assert_eq!(chunk.labels, Some(Labels::Classes(vec![Some(0), Some(1)])));

    let from_files = folder(&[png(squares()), png(squares())]).load(&sized("2x1")).unwrap().schema;
    assert_eq!(pixels(&read(idx(&[1, 3, 3], &[8; 9]), &from_files, false).unwrap()[0].examples), [8; 6]);
    assert_refused(read(idx(&[1, 1, 2, 4], &[8; 8]), &from_files, false), &["4 channels, but 3 are needed"]);

    let resized = load(&grey_idx, &ReadOptions { image_size: "2".parse().ok(), ..labels }).unwrap();
    assert_eq!(pixels(&resized.examples), [1, 2, 1, 2, 3, 4, 3, 4]);
}

#[test]
fn training_and_prediction_see_the_same_pixels() {
    let folder = folder(&[png(noise()), encode(squares(), ImageFormat::Jpeg), grey(9, 70, 3)]);
    let data = folder.load(&ReadOptions::default()).unwrap();
    assert_eq!(pixels(&folder.read(&data.schema, false).unwrap().examples), pixels(&data.examples));
}

#[test]
fn pixels_too_many_for_memory_are_mapped_and_shared_by_clones() {
    let all: Vec<u8> = (0..17).flat_map(|shade| vec![shade; 1 << 20]).collect();
    let data = load(&file(idx(&[17, 1024, 1024], &all)), &label_file("id,label\n1,a\n2,b\n")).unwrap();
    let copy = data.clone();
    assert!(std::ptr::eq(pixels(&data.examples), pixels(&copy.examples)));
    drop(data);
    assert!(pixels(&copy.examples) == all);
}

#[test]
fn progress_is_reported_and_can_end_the_reading() {
    let (folder, heard) = (folder(&[dot(0), dot(1), dot(2)]), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&heard);
    let listener = Progress::new(move |done, total| {
        log.lock().unwrap().push((done, total));
        Ok(())
    });
    folder
        .load(&ReadOptions { progress: Some(listener), unlabeled: vec![folder.at("0")], ..Default::default() })
        .unwrap();
    assert_eq!(*heard.lock().unwrap(), [(3, 4), (4, 4)]);
    let stop = ReadOptions { progress: Some(Progress::new(|_, _| Err(Error::Interrupted))), ..Default::default() };
    assert!(matches!(folder.load(&stop), Err(Error::Interrupted)));
}
