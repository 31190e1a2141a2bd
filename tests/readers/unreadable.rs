//! Image files that cannot be read.

use image::ImageFormat;
use scant::data::*;

use crate::pictures::*;
use crate::support::*;

fn good() -> Folder {
    Folder::new([("a/good.png", dot(1)), ("b/good.png", dot(2))])
}

fn half(bytes: Vec<u8>) -> Vec<u8> {
    bytes[..bytes.len() / 2].into()
}

fn mixed() -> Folder {
    good().with("a/half.jpg", half(encode(noise(), ImageFormat::Jpeg))).with("b/empty.jpg", "").with("c/x.heic", HEIC)
}

/// The only warning that loading gives, which must leave just the good files.
#[track_caller]
fn warning(folder: &Folder) -> String {
    let (data, log) = logged(|| folder.load(&ReadOptions::default()).unwrap());
    assert_eq!((pixels(&data.examples), class_names(&data)), (&[1, 2][..], vec!["a", "b"]), "{log}");
    let [warning] = log.lines().filter(|line| line.starts_with("WARN")).collect::<Vec<_>>()[..] else {
        panic!("{log}")
    };
    warning.into()
}

#[test]
fn they_are_named_before_training_and_then_skipped() {
    let warning = warning(&mixed());
    let parts =
        ["skipped 3 files", "1 empty", "b/empty.jpg", "1 cut short", "a/half.jpg", "1 in HEIC format", "c/x.heic"];
    assert!(parts.iter().all(|part| warning.contains(part)), "{warning}");
    assert_eq!(mixed().load(&ReadOptions::default()).unwrap().schema.classes.unwrap(), ["a", "b"]);
}

#[test]
fn a_reader_keeps_a_blank_place_for_each() {
    let schema = good().load(&ReadOptions::default()).unwrap().schema;
    let (chunk, log) = logged(|| mixed().read(&schema, true).unwrap());
    assert_eq!(chunk.ids, ["a/good.png", "a/half.jpg", "b/empty.jpg", "b/good.png", "c/x.heic"]);
    assert_eq!(
        (pixels(&chunk.examples), chunk.unreadable),
        (&[1, 0, 0, 2, 0][..], vec![false, true, true, false, true])
    );
    assert_eq!(chunk.labels, Some(Labels::Classes(vec![Some(0), None, None, Some(1), None])));
    assert!(log.lines().count() == 1 && ["half.jpg", "empty.jpg", "x.heic"].iter().all(|it| log.contains(it)), "{log}");
}

#[test]
fn one_warning_covers_all_chunks() {
    let size = ImageSize { height: 2048, width: 2048, channels: 1 };
    let schema = Schema::new(Input::Images(size), None);
    let folder = Folder::new(["1.jpg", "2.jpg", "3.jpg"].map(|name| (name, "")));
    let reader = Reader::open(&folder.at(""), &schema, &ReaderOptions::default()).unwrap();
    let (ids, log) = logged(|| reader.map(|chunk| chunk.unwrap().ids).collect::<Vec<_>>());
    assert_eq!(ids, [vec!["1.jpg", "2.jpg"], vec!["3.jpg"]]);
    assert!(log.lines().count() == 1 && log.contains("3 files cannot be read"), "{log}");
}

#[test]
fn a_cut_file_of_any_format_is_unreadable() {
    use ImageFormat::*;
    for format in [Jpeg, Png, WebP, Bmp, Tiff, Gif] {
        let whole = encode(noise(), format);
        let cuts = [20, whole.len() / 2, whole.len() * 9 / 10];
        let folder = cuts.iter().fold(good(), |folder, &len| folder.with(&format!("a/{len}.jpg"), &whole[..len]));
        assert!(warning(&folder).contains("3 cut short"), "{format:?}");
    }
}

#[test]
fn a_jpeg_is_whole_by_its_own_end_and_not_by_its_thumbnail_or_its_last_bytes() {
    let jpeg = encode(noise(), ImageFormat::Jpeg);
    let thumbnail = jpeg_segment(0xe2, &encode(squares(), ImageFormat::Jpeg));
    // Depth maps and colour profiles can put the size far into the file.
    let whole = [&jpeg[..2], &thumbnail, &jpeg_segment(0xe5, &[0; 60_000]).repeat(3), &jpeg[2..]].concat();
    let folder = Folder::new([
        ("cut.jpg", whole[..whole.len() - 500].to_vec()),
        ("cut, padded.jpg", [&whole[..whole.len() - 500], &[0; 500]].concat()),
        ("with a film after it.jpg", [&whole[..], b"\0\0\0\x18ftypmp42\xff\xd8"].concat()),
    ]);
    let schema = good().load(&ReadOptions::default()).unwrap().schema;
    assert_eq!(folder.read(&schema, false).unwrap().unreadable, [true, true, false]);
}

#[test]
fn other_formats_are_counted_and_named() {
    let folder = (good().with("a/1.HEIC", HEIC).with("a/2.jpg", HEIC).with("a/3.svg", "<svg/>"))
        .with("a/4.nef", encode(squares(), ImageFormat::Tiff))
        .with("a/5", "%PDF-1.7")
        .with("a/6.mov", "?")
        .with("a/7.jpg", "<html>Not found</html>");
    let warning = warning(&folder);
    let parts = ["7 files", "2 in HEIC", "1 in SVG", "1 in camera RAW", "1 in PDF", "1 in video", "1 with no image"];
    assert!(parts.iter().all(|part| warning.contains(part)), "{warning}");
    let only_heic = Folder::new([("a/1.heic", HEIC), ("b/2.heic", HEIC)]);
    assert_refused(only_heic.load(&ReadOptions::default()), &["no file can be read", "2 in HEIC", "convert"]);
}

#[test]
fn an_image_past_the_limit_is_refused_from_its_header() {
    let header = |width, height| palette_png(width, height, &COLOURS, &[]);
    let warning = warning(&good().with("a/huge.png", header(20_000, 20_000)).with("a/long.png", header(200_000, 1)));
    assert!(warning.contains("2 over the limit of 300 megapixels") && warning.contains("a/huge.png"), "{warning}");
}

#[test]
fn their_labels_are_neither_kept_nor_an_error() {
    for seed in 0..8 {
        let options = ReadOptions { keep_labels: Some(KeepLabels::Count(2)), seed, ..Default::default() };
        assert_eq!(class_names(&mixed().load(&options).unwrap()), ["a", "b"]);
    }
    let labels = label_file("id,label\na/good.png,u\nhalf.jpg,w\nb/good.png,v\n");
    let (data, log) = logged(|| mixed().load(&labels).unwrap());
    assert_eq!(data.schema.classes.unwrap(), ["u", "v"]);
    assert!(
        log.contains("WARN `labels` names files that cannot be read, so their labels are unused: \"a/half.jpg\"\n")
    );
}
