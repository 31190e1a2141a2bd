//! IDX images and NumPy arrays.

use scant::data::*;

use crate::support::*;

#[test]
fn idx_images_with_idx_labels() {
    let all: Vec<u8> = (0..36).collect();
    for (shape, width, channels) in [(&[3, 2, 6][..], 6, 1), (&[3, 2, 2, 3], 2, 3)] {
        let mut options = label_file(gzip(idx(&[3], &[10, 2, 7])));
        options.unlabeled.push(file(idx(shape, &all)));
        let data = load(&file(gzip(idx(shape, &all))), &options).unwrap();
        assert_eq!(data.schema.input, Input::Images(ImageSize { height: 2, width, channels }));
        assert_eq!(data.schema.classes.as_ref().unwrap(), &["2", "7", "10"]);
        assert_eq!(data.labels, Labels::Classes(vec![Some(2), Some(0), Some(1), None, None, None]));
        assert_eq!(pixels(&data.examples.select(&[4])), &all[12..24]);
    }
}

#[test]
fn whole_numbers_for_images_need_a_task() {
    let images = file(idx(&[4, 1, 1], &[1, 2, 3, 4]));
    for labels in [floats("(4,)", &[5.0, f64::NAN, 6.0, 7.0]), "id,label\n1,5\n3,6\n4,7\n".into()] {
        assert_refused(load(&images, &label_file(&labels)), &["3 whole numbers", "`task`"]);
        let data = load(&images, &ReadOptions { task: Some(Task::Regression), ..label_file(&labels) }).unwrap();
        assert_eq!(data.labels, Labels::Values(vec![Some(5.0), None, Some(6.0), Some(7.0)]));
    }
}

#[test]
fn bad_idx_files_are_refused() {
    let (images, labels) = (idx(&[2, 1, 2], &[1, 2, 3, 4]), idx(&[2], &[0, 1]));
    let cases: &[(&[u8], &[u8], &str)] = &[
        (&images[..9], &labels, "header is cut short"),
        (&images[..19], &labels, "states 2 items, but the file holds 1"),
        (&idx(&[2, 1, 1], &[1, 2, 3]), &labels, "holds more"),
        (&idx(&[u32::MAX, 4096, 4096], &[1]), &labels, "holds 0"),
        (&idx(&[2, u32::MAX, u32::MAX], &[1]), &labels, "over the limit"),
        (&idx(&[2, 3, 28, 28], &[1]), &labels, "over 4 channels"),
        (&idx(&[2, 0, 5], &[]), &labels, "has no pixels"),
        (&labels, &labels, "holds labels"),
        (&images, &images, "holds images"),
        (&images, &idx(&[3], &[0, 1, 0]), "3 labels for 2 examples"),
        (&images, &labels[..9], "holds 1"),
    ];
    for (images, labels, cause) in cases {
        assert_refused(load(&file(images), &label_file(labels)), &[cause]);
    }
    assert_refused(load(&file(&images), &ReadOptions::default()), &["`labels`"]);
    assert_refused(load(&file(&images), &target("y")), &["`target` is for tables"]);
}

#[test]
fn images_stream_with_their_labels() {
    let schema = load(&file(idx(&[2, 1, 2], &[1, 2, 3, 4])), &label_file(idx(&[2], &[0, 1]))).unwrap().schema;
    let all: Vec<u8> = (0..2 * 8193).map(|i| (i % 251) as u8).collect();
    let options =
        ReaderOptions { with_labels: true, labels: vec![file(idx(&[8193], &[1; 8193]))], ..Default::default() };
    let chunks: Vec<Chunk> =
        Reader::open(&file(idx(&[8193, 1, 2], &all)), &schema, &options).unwrap().flatten().collect();
    assert_eq!([pixels(&chunks[0].examples), pixels(&chunks[1].examples)].concat(), all);
    assert_eq!((&chunks[1].ids, &chunks[1].labels), (&vec!["8193".into()], &Some(Labels::Classes(vec![Some(1)]))));
    assert_refused(Reader::open(&file(idx(&[u32::MAX, 1, 2], &all)), &schema, &options).map(drop), &["holds 8193"]);
    assert_eq!(pixels(&read(idx(&[1, 2, 1], &[10, 20]), &schema, false).unwrap()[0].examples), [15, 15]);
    assert_refused(read(idx(&[1, 1, 2], &[1, 2]), &schema, true), &["`labels`"]);
    assert_refused(read("x\n1\n", &schema, false), &["trained on images"]);
}

#[test]
fn arrays_of_any_number_type_and_order() {
    let labels = label_file(floats("(2, 1)", &[0.5, 1.5]));
    let arrays = [
        floats("(2, 3)", &[1.0, 9.0, 2.0, 3.0, 9.0, 4.0]),
        npy("|u1", "F", "(2, 3)", &[1, 3, 9, 9, 2, 4]),
        npy(">i2", "C", "(2, 3)", &[0, 1, 0, 9, 0, 2, 0, 3, 0, 9, 0, 4]),
        npy("<f2", "C", "(2, 3)", &[0, 0x3c, 0, 0, 0, 0x40, 0, 0x42, 0, 0, 0, 0x44]),
    ];
    for array in arrays {
        let data = load(&file(&array), &labels).unwrap();
        assert_eq!((names(&data), values(&data.examples)), (vec!["0", "2"], some([1.0, 2.0, 3.0, 4.0])));
        assert_eq!(values(&read(&array, &data.schema, false).unwrap()[0].examples), values(&data.examples));
        assert_refused(read(floats("(1, 4)", &[0.0; 4]), &data.schema, false), &["4 columns", "trained on 3"]);
    }
}

#[test]
fn array_labels_may_be_names() {
    let labels = npy("<U2", "C", "(2,)", b"N\0\0\0O\0\0\0b\0\0\0\0\0\0\0");
    let options = ReadOptions { ignore: vec!["0".into()], ..label_file(labels) };
    let data = load(&file(floats("(2, 2)", &[3.0, 5.0, 4.0, 6.0])), &options).unwrap();
    assert_eq!((names(&data), &data.labels), (vec!["1"], &Labels::Classes(vec![Some(1), Some(0)])));
}

#[test]
fn bad_arrays_are_refused() {
    let (array, labels) = (floats("(2, 1)", &[3.0, 5.0]), floats("(2,)", &[0.0, 1.0]));
    let cases: &[(&[u8], &[u8], &str)] = &[
        (&labels, &labels, "shape [2]"),
        (&array[..array.len() - 1], &labels, "cut short"),
        (&array[..20], &labels, "cut short"),
        (&floats("(4000000000, 1000)", &[1.0]), &labels, "over the limit"),
        (&npy("|O", "C", "(2, 1)", &[]), &labels, "astype(float)"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", &labels, "too long"),
        (&array, &floats("(2, 2)", &[1.0, 0.0, 0.0, 1.0]), "argmax"),
        (&array, &floats("(1,)", &[1.0]), "1 labels for 2 examples"),
    ];
    for (array, labels, cause) in cases {
        assert_refused(load(&file(array), &label_file(labels)), &[cause]);
    }
}
