//! Tables whose columns are the points of a spectrum.

use crate::{Desk, draw, normal, number};

const POINTS: usize = 80;

pub fn wavelengths() -> impl Iterator<Item = usize> {
    (0..POINTS).map(|point| 1100 + 4 * point)
}

/// It has a standard deviation of 2.9.
pub fn protein(i: usize) -> f64 {
    8.0 + 10.0 * draw(i, 0)
}

/// A small peak at 1200 nm tells the protein. Scatter, a sloping baseline and another peak hide it.
pub fn spectrum(i: usize) -> Vec<String> {
    let value = |point: usize| {
        let peak = |centre: f64, width: f64| (-((point as f64 - centre) / width).powi(2)).exp();
        let own = 0.004 * protein(i) * peak(25.0, 5.0) + peak(50.0, 14.0) + 0.1 * draw(i, 1) * peak(65.0, 4.0);
        (0.6 + draw(i, 2)) * own + draw(i, 3) + 0.002 * draw(i, 4) * point as f64 + 1e-4 * normal(i, 9 + point)
    };
    (0..POINTS).map(|point| format!("{:.5}", value(point))).collect()
}

fn known(i: usize) -> String {
    if (30..60).contains(&i) { String::new() } else { protein(i).to_string() }
}

fn desk() -> Desk {
    let desk = Desk::new();
    let header = format!("sample,{},protein", Vec::from_iter(wavelengths().map(|nm| nm.to_string())).join(","));
    let row = |i: usize| format!("S{i},{},{}", spectrum(i).join(","), known(i));
    desk.write_table("nir.csv", &header, (0..60).map(row));
    desk.write_table("test.csv", &header, (60..100).map(row));
    desk
}

#[test]
fn a_spectrum_is_filtered_inside_the_model_and_the_report_finds_its_peak() {
    let desk = desk();
    let (_, notes) = desk.run("train nir.csv --id sample --target protein -o run");
    assert!(notes.contains("\"1100\" to \"1416\" are ordered like a spectrum"), "{notes}");
    for device in [crate::WGSL, "--device cpu"] {
        let scores = desk.json(&format!("eval run/model.safetensors test.csv {device}"));
        assert!(number(&scores["rmse"]) < 0.2 && number(&scores["coverage"]) > 0.7, "{scores}");
    }
    desk.run("report run");
    let report = desk.text("run/report.html");
    let (_, rest) = report.split_once("That is most near ").unwrap();
    assert!((1170..=1230).contains(&rest[..4].parse().unwrap()), "{}", &rest[..40]);
}

#[test]
fn spectra_that_stand_in_columns_give_the_same_model() {
    let desk = desk();
    let turned = |name: &str, samples: std::ops::Range<usize>| {
        let spectra = Vec::from_iter(samples.clone().map(spectrum));
        let header = String::from_iter(samples.map(|i| format!(",S{i}")));
        let row = |(point, nm)| {
            format!(
                "{nm}{}",
                String::from_iter(spectra.iter().map(|it: &Vec<String>| format!(",{}", it[point as usize])))
            )
        };
        desk.write_table(name, &format!("wavelength{header}"), (0u32..).zip(wavelengths()).map(row));
    };
    turned("columns.csv", 0..60);
    turned("new.csv", 60..100);
    desk.write_table("labels.csv", "id,label", (0..30).map(|i| format!("S{i},{}", protein(i))));
    desk.run("train nir.csv --id sample --target protein -o rows");
    desk.run("train columns.csv --labels labels.csv -o columns");
    let expected = desk.predicted("rows test.csv", "prediction");
    assert_eq!(desk.json("predict rows new.csv")[0]["id"], "S60");
    for line in ["columns new.csv", "columns test.csv", "rows new.csv"] {
        assert_eq!(desk.predicted(line, "prediction"), expected, "{line}");
    }
}

#[test]
fn classes_of_spectra_are_learned() {
    let desk = desk();
    let grade = |i: usize| if protein(i) > 13.0 { "high" } else { "low" };
    desk.write_table("grades.csv", "id,label", (0..40).map(|i| format!("S{i},{}", grade(i))));
    desk.run("train nir.csv --id sample --ignore protein --labels grades.csv -o run");
    let predictions = desk.json("predict run test.csv");
    assert!((60..100).filter(|&i| predictions[i - 60]["prediction"] == grade(i)).count() >= 36);
}
