use proptest::prelude::*;

use super::{Operands, Region, Requirement, Space};
use crate::data::{Examples, Input, Purpose, ReadOptions, Source, load_for_space};
use crate::{Key, Result};

const TABLE: &str = "a,b,c,kind,flag,y\n1,2,3,red,yes,5\n2,3,1,blue,no,6\n4,1,1,red,no,\n";

fn region(file: &str) -> Result<Region> {
    bounded_region(file, &[])
}

fn bounded_region(file: &str, bounds: &[String]) -> Result<Region> {
    let mut space = Space::read(&Source::memory("space.toml", file.as_bytes().to_vec()))?;
    let names = ["a", "b", "c"].map(String::from).into();
    let operands = Operands { names, units: vec![String::new(); 3], has_decimal_comma: false };
    for bound in bounds {
        space.require(Requirement::read(bound, &operands)?);
    }
    let options = ReadOptions { target: Some("y".into()), purpose: Purpose::Suggesting, ..Default::default() };
    let data = load_for_space(&Source::memory("runs.csv", TABLE.as_bytes()), &options, &space)?;
    let (Input::Table(columns), Examples::Rows(rows)) = (&data.schema.input, &data.examples) else { panic!() };
    Region::new(&space, columns, rows)
}

#[test]
fn each_fault_is_refused_with_its_line() {
    let cases = [
        ("a = { min = 1, max = 2 }", "line 1: unknown field `a`"),
        ("[columns]\n\na = { min = 1 max = 2 }", "line 3:"),
        ("[columns]\na = 1\nkinds = 2", r#"line 3: runs.csv has no column "kinds"; did you mean "kind"?"#),
        ("[columns]\na = { min = 1, mx = 2 }", r#"line 2: "a": "mx" is none of"#),
        ("[columns]\na = { min = 3, max = 2 }", "line 2: \"a\": min, 3, is above max, 2"),
        ("[columns]\na = { min = 1, max = inf }", "line 2: \"a\": min, max and step must be finite"),
        ("[columns]\na = { min = 1, max = 2, step = 5 }", "line 2: \"a\": step must be"),
        ("[columns]\na = { min = 1 }", "line 2: \"a\": give min and max"),
        ("[columns]\na = [1, 5]", "line 2: \"a\": two numbers may be bounds or levels"),
        ("[columns]\na = { levels = [] }", "line 2: \"a\": the list of levels is empty"),
        ("[columns]\na = 'high'", "line 2: \"high\" is not like the data's values"),
        ("[columns]\na = 1\nA = 2", "line 3: \"a\" is named twice"),
        ("[columns]\ny = 1", "line 2: \"y\" is a target"),
        ("[columns]\nkind = { min = 0, max = 1 }", "line 2: \"kind\" holds no numbers"),
        ("[columns]\na = 1\n[[sum]]\ncolumns = ['a', 'b']\ntotal = 1", "line 4: \"b\" is not under [columns]"),
        ("[columns]\na = 1\n[[sum]]\ncolumns = ['a', 'a']\ntotal = 2", "line 4: \"a\" is in this sum already"),
        (
            "[columns]\na = 1\nb = [1, 2, 3]\n[[sum]]\ncolumns = ['a', 'b']\ntotal = 9",
            "line 6: these columns add up to between 2 and 4",
        ),
        ("[columns]\na = 1\nb = [0, 2, 4]\n[[sum]]\ncolumns = ['a', 'b']\ntotal = 4", "line 6: no values were found"),
        ("[columns]\na = 1\n[[sum]]\ncolumns = ['a']\ntotal = nan", "line 5: these columns"),
        (
            "[columns]\na = 1\n[[sum]]\ncolumns = ['a']\nweights = [1, 2]\nmax = 3",
            "line 6: the sum has 1 columns, but 2",
        ),
        ("[columns]\na = 1\n[[sum]]\ncolumns = ['a']\ntotal = 1\nmax = 3", "line 5: give the sum either"),
        ("[columns]\na = 1\n[[sum]]\ncolumns = ['a']", "line 3: give the sum either"),
        ("[columns]\na = 1\n[[sum]]\ncolumns = ['a']\nmin = 4\nmax = 3", "line 5: the sum's min, 4, is above"),
        ("[columns]\na = { min = 0, max = 2, scale = 'log' }", "line 2: \"a\" needs numbers above 0"),
        ("[columns]\na = { min = 1, max = 2, scale = 'ln' }", "line 2: \"a\": scale is"),
    ];
    for (file, wanted) in cases {
        let error = region(file).err().unwrap_or_else(|| panic!("{file} was taken"));
        assert!(error.is_input() && error.to_string().contains(wanted), "{file}: {error}");
    }
}

#[test]
fn steps_print_without_noise_and_levels_may_be_new() -> Result<()> {
    let region = region("[columns]\na = { Min = 0.1, Max = 0.75, step = 0.1 }\nKind = ['Red', 'green']\nflag = true")?;
    let rows = Vec::from_iter((0..7).map(|i| region.at(&[(f64::from(i) + 0.5) / 7.0; 5]).unwrap()));
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row[0])), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]);
    // Blue is the data's first level, and unnamed whole numbers stay whole and within the data's range.
    assert_eq!([&rows[0][1..], &rows[6][1..]], [[1.0, 1.0, 1.0, 1.0], [3.0, 3.0, 2.0, 1.0]]);
    Ok(())
}

#[test]
fn rows_spread_through_the_inside_of_an_inequality() -> Result<()> {
    let columns = ["a", "b", "c"].map(|name| format!("{name} = {{ min = 0, max = 1 }}\n")).concat();
    let region = region(&format!("[columns]\n{columns}[[sum]]\ncolumns = ['a', 'b', 'c']\nmax = 0.5"))?;
    let rng = &mut Key(0).rng();
    let mut sums = Vec::from_iter((0..1000).map(|_| region.sample(rng).unwrap()[..3].iter().sum::<f64>()));
    sums.sort_by(f64::total_cmp);
    // Rows that were drawn evenly from this simplex would have a median sum of 0.40.
    assert!((0.35..0.45).contains(&sums[500]) && sums[999] <= 0.5 + 1e-12, "{}", sums[500]);
    Ok(())
}

proptest! {
    /// The bounds are drawn around one row, so that they can be met.
    #[test]
    fn no_row_breaks_a_bound_on_its_inputs(
        inside in prop::array::uniform3(1..=19), has_total in any::<bool>(), seed in any::<u64>(),
        options in prop::array::uniform3(prop::sample::select(vec!["", ", step = 0.5", ", scale = 'log'"])),
        bounds in prop::collection::vec((prop::array::uniform3(-3..=3), 1..20, 0..4_usize), 1..4),
    ) {
        let inside = inside.map(|value: i32| f64::from(value));
        let lines = [0, 1, 2].map(|i| format!("{} = {{ min = 0.5, max = 20{} }}\n", ["a", "b", "c"][i], options[i]));
        let total: f64 = inside.iter().sum();
        let sum = if has_total { format!("[[sum]]\ncolumns = ['a', 'b', 'c']\ntotal = {total}") } else { String::new() };
        let weighted = |weights: [i32; 3], row: &[f64]| (0..3).map(|i| f64::from(weights[i]) * row[i]).sum::<f64>();
        let bounds = Vec::from_iter(bounds.into_iter().filter(|it| it.0 != [0; 3]).map(|(weights, slack, sign)| {
            let side = if sign < 2 { 1.0 } else { -1.0 };
            (weights, side, ["<=", "<", ">=", ">"][sign], weighted(weights, &inside) + side * f64::from(slack) / 2.0)
        }));
        let texts = bounds.iter().map(|([a, b, c], _, sign, limit)| format!("{a}*a {b:+}*b {c:+}*c {sign} {limit}"));
        let texts = Vec::from_iter(texts);
        let region = bounded_region(&format!("[columns]\n{}{sum}", lines.concat()), &texts).unwrap();
        let rng = &mut Key(seed).rng();
        let draw = |i: usize| match i % 3 {
            0 => region.sample(rng),
            1 => region.near(&[1e3, f64::NAN, 0.0, 0.0, 0.0], 0.1, rng),
            _ => region.at(&[0, 1, 2, 3, 4].map(|column| (i >> column & 1) as f64)),
        };
        let rows = Vec::from_iter((0..60).filter_map(draw));
        prop_assert!(!rows.is_empty(), "{texts:?}");
        for row in rows {
            prop_assert!(row[..3].iter().all(|value| (0.5..=20.0).contains(value)), "{row:?}");
            prop_assert!((0..3).all(|i| !options[i].contains("step") || row[i] % 0.5 == 0.0), "{row:?}");
            prop_assert!(!has_total || (weighted([1; 3], &row) - total).abs() < 1e-9, "{row:?}");
            for &(weights, side, sign, limit) in &bounds {
                let least_slack = if sign.ends_with('=') { -1e-9 } else { 1e-12 };
                prop_assert!(side * (limit - weighted(weights, &row)) > least_slack, "{texts:?}: {row:?}");
            }
        }
    }

    #[test]
    fn every_row_keeps_its_bounds_steps_and_sum(
        least in prop::array::uniform3(-20..20), counts in prop::array::uniform3(1..40), shares in prop::array::uniform3(0.0..=1.0_f64),
        has_step in prop::array::uniform3(any::<bool>()), seed in any::<u64>(),
    ) {
        let steps = [0.25, 0.1, 5.0];
        let bounds = [0, 1, 2].map(|i| [0, counts[i]].map(|count| f64::from(least[i] + count) * steps[i]));
        let total: f64 = (0..3).map(|i| bounds[i][0] + (shares[i] * f64::from(counts[i])).round() * steps[i]).sum();
        let line = |i: usize| {
            let step = if has_step[i] { format!(", step = {}", steps[i]) } else { String::new() };
            format!("{} = {{ min = {:.2}, max = {:.2}{step} }}\n", ["a", "b", "c"][i], bounds[i][0], bounds[i][1])
        };
        let file = format!("[columns]\n{}[[sum]]\ncolumns = ['a', 'b', 'c']\ntotal = {total:.2}", [0, 1, 2].map(line).concat());
        let (region, rng) = (region(&file).unwrap(), &mut Key(seed).rng());
        let rows = (0..40).filter_map(|i| if i % 2 == 0 { region.sample(rng) } else { region.near(&[1e3, f64::NAN, 0.0, 0.0, 0.0], 0.1, rng) });
        for row in rows {
            prop_assert!((row[..3].iter().sum::<f64>() - total).abs() < 1e-8, "{file}: {row:?}");
            for i in 0..3 {
                let place = (row[i] - bounds[i][0]) / steps[i];
                prop_assert!((-1e-9..=f64::from(counts[i]) + 1e-9).contains(&place), "{file}: {row:?}");
                prop_assert!(!has_step[i] || (place - place.round()).abs() < 1e-9, "{file}: {row:?}");
            }
        }
    }
}
