//! Inputs that are unlike those of training get a caution, and honest uncertainty.

use crate::{Desk, draw, normal, number};

fn cautions(desk: &Desk, line: &str) -> Vec<String> {
    let rows = desk.json(&format!("predict {line} --cautions"));
    rows.as_array().unwrap().iter().map(|row| row["caution"].as_str().unwrap().into()).collect()
}

fn share_cautioned(desk: &Desk, line: &str) -> f64 {
    let all = cautions(desk, line);
    all.iter().filter(|caution| !caution.is_empty()).count() as f64 / all.len() as f64
}

/// Rows whose target follows `dose`, which `cell` spells.
fn write_doses(desk: &Desk, name: &str, rows: std::ops::Range<usize>, cell: fn(f64) -> String) {
    let row = |i: usize| {
        let y = 20.0 * draw(i, 0) + 3.0 * draw(i, 1) + draw(i, 2);
        format!("{},{},{y},{}", cell(draw(i, 0)), draw(i, 1), if y > 12.0 { "high" } else { "low" })
    };
    desk.write_table(name, "dose,heat,y,level", rows.map(row));
}

#[test]
fn far_and_missing_cells_are_named_and_widen_the_intervals() {
    let desk = Desk::new();
    write_doses(&desk, "train.csv", 0..60, |dose| dose.to_string());
    write_doses(&desk, "new.csv", 100..300, |dose| dose.to_string());
    write_doses(&desk, "far.csv", 100..300, |dose| (11.0 + 1000.0 * dose).to_string());
    write_doses(&desk, "blank.csv", 100..300, |_| String::new());
    desk.run("train train.csv --target y --ignore level --method gp -o run");
    assert_eq!(share_cautioned(&desk, "run new.csv"), 0.0);
    for (file, cause) in [("far.csv", "dose is far outside its training range"), ("blank.csv", "dose is missing")] {
        assert!(cautions(&desk, &format!("run {file}")).iter().all(|caution| caution.starts_with(cause)));
        assert!(number(&desk.json(&format!("eval run {file}"))["coverage"]) >= 0.85, "{file}");
        let (table, warnings) = desk.run(&format!("predict run {file} --quiet"));
        assert!(table.starts_with("id,prediction,std,lower,upper,status\n"));
        assert!(table.lines().skip(1).all(|row| row.ends_with(",unfamiliar")), "{table}");
        assert!(warnings.contains("200 of 200") && warnings.contains(cause), "{warnings}");
        assert!(desk.run(&format!("predict run {file} --abstain-unfamiliar")).0.ends_with("\n200,,,,,abstained\n"));
    }

    desk.run("train train.csv --target level --ignore y -o classes");
    assert!(desk.predicted("classes far.csv", "confidence").iter().all(|&confidence| confidence < 0.55));
}

#[test]
fn noise_is_unfamiliar_to_a_model_of_digits() {
    let desk = Desk::new();
    let header = [0x803u32, 50, 8, 8].map(u32::to_be_bytes).concat();
    desk.write("noise", [header, (0..50 * 64).map(|i| (256.0 * draw(i, 0)) as u8).collect()].concat());
    desk.run("train images.gz --labels labels --keep-labels 50 -o run");
    let shares = ["run images.gz", "run noise"].map(|line| share_cautioned(&desk, line));
    assert!(shares[0] <= 0.05 && shares[1] >= 0.9, "{shares:?}");
}

#[test]
fn empty_and_off_topic_texts_get_a_caution() {
    let desk = Desk::new();
    let words = [["broken", "slow", "awful", "flimsy"], ["great", "lovely", "fast", "solid"]];
    let text = |i: usize| Vec::from_iter((0..6).map(|k| words[i % 2][(4.0 * draw(i, k)) as usize])).join(" ");
    desk.write_table("train.csv", "text,mood", (0..40).map(|i| format!("{},{}", text(i), ["bad", "good"][i % 2])));
    desk.write("new.csv", "n,text\n1,Slow; awful\n2,Rain is likely on Monday\n3,...\n");
    desk.run("train train.csv --text text --target mood -o run");
    let unlike = "the text is unlike those of training: 100% of its words are new";
    assert_eq!(cautions(&desk, "run new.csv"), ["", unlike, "the text has no words"]);
}

#[test]
fn spectra_from_a_second_instrument_are_said_to_differ_as_a_whole() {
    let desk = Desk::new();
    let write = |name: &str, rows: std::ops::Range<usize>, tilt: f64| {
        let row = |i: usize| {
            let cell = |band: usize| {
                let place = band as f64 / 10.0 - 1.0;
                normal(i, 0)
                    + 0.3 * (normal(i, 1) + tilt) * place
                    + 0.02 * (normal(i, 2 + band) + 3.0 * tilt * place.abs())
            };
            format!("{},{}", Vec::from_iter((0..20).map(|band| cell(band).to_string())).join(","), normal(i, 1))
        };
        let header = String::from_iter((0..20).map(|band| format!("nm{band},")));
        desk.write_table(name, &format!("{header}y"), rows.map(row));
    };
    write("train.csv", 0..80, 0.0);
    write("same.csv", 100..200, 0.0);
    write("second.csv", 100..200, 0.8);
    desk.run("train train.csv --target y --method linear -o run");
    for command in ["predict", "eval"] {
        let [same, second] = ["same", "second"].map(|file| desk.run(&format!("{command} run {file}.csv --quiet")).1);
        assert!(!same.contains("as a whole") && second.contains("as a whole"), "{same} {second}");
    }
    assert!(share_cautioned(&desk, "run second.csv") < 0.3);
    let biases = ["same", "second"].map(|file| number(&desk.json(&format!("eval run {file}.csv"))["bias"]));
    assert!(biases[0].abs() < 0.05 && (biases[1] - 0.8).abs() < 0.15, "{biases:?}");
}
