//! What holds for any input.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use scant::data::*;

use crate::formats::workbook;
use crate::support::*;

/// Either the file is refused in one line, or training and prediction see the same examples.
fn check(bytes: &[u8], options: &ReadOptions) {
    match load(&file(bytes), options) {
        Err(error) => assert_refused::<()>(Err(error), &[]),
        Ok(data) => {
            let prints = |examples: &Examples| (0..examples.len()).map(|i| examples.fingerprint(i)).collect::<Vec<_>>();
            let chunks = read(bytes, &data.schema, false).unwrap();
            assert_eq!(
                chunks.iter().flat_map(|chunk| prints(&chunk.examples)).collect::<Vec<_>>(),
                prints(&data.examples)
            );
            assert_eq!(data.labeled().len() + data.unlabeled().len(), data.examples.len());
        }
    }
}

fn cell() -> impl Strategy<Value = String> {
    let pieces: Vec<&str> = "1|23|456|0|2024|.|,|-|/|:| |e|a|A|é|€|%|(|)|NA|no".split('|').collect();
    vec(select(pieces), 0..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_cells(cells in vec(cell(), 2..6)) {
        let text = with_column(&cells.iter().map(String::as_str).collect::<Vec<_>>());
        check(text.as_bytes(), &target("y"));
        check(text.as_bytes(), &target("x"));
    }

    #[test]
    fn damaged_files(format in 0..6usize, edits in vec(any::<(Index, u8)>(), 0..4), cut in any::<Option<Index>>()) {
        let text = "a,b,y\n1.5,\"u,v\",2\n-3,w,4\n7,w,\n8,\"u,v\",5\n";
        let (mut bytes, options) = match format {
            0 => (text.into(), target("y")),
            1 => (gzip(text), target("y")),
            2 => ("{\"a\": [1, NaN], \"y\": 2}\n{\"a\": [3, 4], \"y\": \"5\"}\n".into(), target("y")),
            3 => (workbook(&["Plots"]), target("y")),
            4 => (idx(&[2, 1, 2], &[1, 2, 3, 4]), label_file(idx(&[2], &[0, 1]))),
            _ => (floats("(2, 1)", &[3.0, 5.0]), label_file(idx(&[2], &[0, 1]))),
        };
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        check(&bytes, &options);
    }

    #[test]
    fn any_idx_header(kind in 7..16u8, sizes in vec(select(&[0, 1, 2, 3, 5, 4097, 1 << 31, u32::MAX][..]), 0..6), extra in 0..3usize) {
        let len = sizes.iter().fold(1usize, |len, &size| len.saturating_mul(size as usize)).min(300);
        let header = [0, 0, kind, sizes.len() as u8].into_iter().chain(sizes.iter().flat_map(|size| size.to_be_bytes()));
        let bytes = Vec::from_iter(header.chain((0..len * (1 + extra * extra)).map(|i| i as u8)));
        check(&bytes, &label_file(idx(&[2], &[0, 1])));
        check(&idx(&[2, 1, 2], &[1, 2, 3, 4]), &label_file(bytes));
    }

    #[test]
    fn numbers_come_back_exactly(numbers in vec(prop_oneof![-1e4..1e4f64, proptest::num::f64::NORMAL], 2..5)) {
        let cells: Vec<String> = numbers.iter().map(|number| format!("{number:?}")).collect();
        for cells in [cells.clone(), cells.iter().map(|cell| cell.replace('.', ",")).collect()] {
            let data = table(with_column(&cells.iter().map(String::as_str).collect::<Vec<_>>())).unwrap();
            prop_assert_eq!(column(&data, "x"), numbers.iter().copied().map(Some).collect::<Vec<_>>());
        }
    }
}
