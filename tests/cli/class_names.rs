//! Learning from the names and descriptions of classes.

use serde_json::Value;

use crate::label::{settled, start};
use crate::transformers::golden;
use crate::{Desk, draw, number};

const MOODS: [&str; 3] = ["my_card_is_bad", "it_is_fair", "the_good"];

/// The tiny encoder is random, so a text is like a name only if it nearly is that name. `name` spells the first `labels`.
fn moods(labels: usize, name: impl Fn(usize) -> String) -> (Desk, String) {
    let desk = Desk::new();
    let text = |row: usize| {
        format!("{} {}", MOODS[row % 3].replace('_', " "), ["a", "b", "c", "d", "e"][(5.0 * draw(row, 0)) as usize])
    };
    let line = |row: usize| {
        format!("{},{}", text(row), if (labels..60).contains(&row) { String::new() } else { name(row % 3) })
    };
    desk.write_table("moods.csv", "text,mood", (0..60).map(line));
    desk.write_table("test.csv", "text,mood", (60..90).map(line));
    (desk, format!("moods.csv --text text --target mood --pretrained {}", golden("tiny_bert").display()))
}

fn accuracy(desk: &Desk) -> f64 {
    number(&desk.json("eval run test.csv")["accuracy"])
}

#[test]
fn names_alone_give_a_model_without_a_score_and_guesses_on_the_page() {
    let (desk, data) = moods(0, |mood| MOODS[mood].into());
    let (result, notes) = desk.run(&format!("train {data} --classes {} -o run --json", MOODS.join(",")));
    assert!(
        serde_json::from_str::<Value>(&result).unwrap()["held_out"].is_null() && notes.contains("no score"),
        "{notes}"
    );
    assert!(accuracy(&desk) > 0.9);
    desk.run("report run");

    let server = start(&desk, &format!("{data} --classes {}", MOODS.join(",")));
    settled(&server);
    let guesses = [0, 1, 2].map(|row| server.get(&format!("/api/item?example={row}")).ok()["guess"]["label"].clone());
    assert_eq!(guesses, MOODS);
}

#[test]
fn codes_need_a_description_or_a_label() {
    let (desk, data) = moods(0, |mood| mood.to_string());
    desk.assert_fails(&format!("train {data} --classes 0,1,2 -o run"), 2, &["say too little", "describe"]);
    desk.assert_fails("train moods.csv --text text --classes good,bad -o run", 2, &["--pretrained auto"]);
    for table in [
        "class,description\n0,my card is bad\n1,it is fair\n2,the good\n",
        "Description;Class\r\nthe good;2\r\n\r\nmy card is bad;0\r\nit is fair;1\r\n",
    ] {
        desk.write("classes.csv", table);
        desk.run(&format!("train {data} --classes classes.csv -o run --overwrite"));
        assert!(accuracy(&desk) > 0.9);
    }
}

#[test]
fn names_that_say_nothing_or_mislead_do_no_harm() {
    let names: [fn(usize) -> String; 2] = [|mood| ["A", "B", "C"][mood].into(), |mood| MOODS[(mood + 1) % 3].into()];
    for name in names {
        let (desk, data) = moods(12, name);
        desk.run(&format!("train {data} -o run"));
        assert!(accuracy(&desk) > 0.9);
    }
}
