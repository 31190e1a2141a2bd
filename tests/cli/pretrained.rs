//! `--pretrained`, with a tiny ResNet.

use safetensors::SafeTensors;

use crate::photos::album;
use crate::suggest::fill_in;
use crate::{Desk, number};

pub const WEIGHTS: &[u8] = include_bytes!("../../kernels-tests/golden/tiny_basic.safetensors");
pub const CONFIG: &str = r#"{"architecture": "resnet18", "pretrained_cfg": {"input_size": [3, 16, 16]}}"#;
const STEM: &str = "encoder.conv1.weight";

fn desk() -> Desk {
    let desk = album(5, 5);
    desk.write("tiny/model.safetensors", WEIGHTS);
    desk.write("tiny/config.json", CONFIG);
    desk
}

fn tensor(desk: &Desk, run: &str, name: &str) -> Vec<u8> {
    SafeTensors::deserialize(&desk.read(&format!("{run}/model.safetensors")))
        .unwrap()
        .tensor(name)
        .unwrap()
        .data()
        .into()
}

#[test]
fn a_frozen_encoder_learns_keeps_its_features_and_lives_on_in_the_model() {
    let desk = desk();
    assert!(desk.run("train photos -o scratch").1.contains("--pretrained auto"));
    let (_, notes) = desk.run("train photos --pretrained tiny -o run");
    assert!(notes.contains("16x16x3") && !notes.contains("--pretrained auto"), "{notes}");
    let cached = || {
        Vec::from_iter(
            walkdir::WalkDir::new(desk.path("cache"))
                .into_iter()
                .flatten()
                .filter(|file| file.file_name().to_string_lossy().starts_with("features"))
                .map(|file| file.metadata().unwrap().modified().unwrap()),
        )
    };
    let before = cached();
    desk.run("train photos --pretrained tiny/model.safetensors -o again");
    assert!(before.len() == 1 && cached() == before);
    assert!(desk.read("run/model.safetensors") == desk.read("again/model.safetensors"));

    std::fs::remove_dir_all(desk.path("tiny")).unwrap();
    let (fresh, remembered) = (desk.json("eval run test"), desk.json("eval run test"));
    assert!(number(&fresh["accuracy"]) >= 0.9 && fresh == remembered, "{fresh}");
    desk.run("suggest photos --model run -n 4 --with-labeled -o next.csv");
    fill_in(&desk, "next.csv", |id| if id.contains("unlabeled") { "across" } else { "down" }.into());
    assert!(desk.run("train photos --labels next.csv --from run -o next").1.contains("pretrained encoder"));
}

#[test]
fn only_fine_tuning_changes_the_encoder_and_it_serves_every_objective() {
    let desk = desk();
    let train = |flags: &str| {
        desk.run(&format!("train photos --pretrained tiny --steps 3 --batch 8 -o run --overwrite {flags}"))
    };
    train("--method supervised");
    let original = tensor(&desk, "run", &format!("trunk.{STEM}"));
    train("--method fixmatch");
    assert!(tensor(&desk, "run", &format!("trunk.{STEM}")) == original);
    for (method, member) in [("supervised", 0), ("cpc", 0), ("auto", 1)] {
        train(&format!("--method {method} --fine-tune"));
        assert!(tensor(&desk, "run", &format!("members.{member}.{STEM}")) != original, "{method}");
        assert_eq!(desk.predicted("run test", "confidence").len(), 20);
    }
    for (flags, words) in [
        ("photos --pretrained tiny --method cpc", "--fine-tune"),
        ("photos --fine-tune", "--pretrained"),
        ("photos --pretrained tiny --encoder small", "leave one out"),
        ("diabetes.csv --target progression --pretrained tiny", "for images"),
    ] {
        desk.assert_fails(&format!("train {flags} -o other"), 2, &[words]);
    }
}

#[test]
fn the_first_labels_and_features_need_no_run() {
    let desk = desk();
    let picks = desk.json("suggest images.gz --pretrained tiny -n 5");
    assert!(picks.as_array().unwrap().len() == 5 && picks != desk.json("suggest images.gz -n 5"));
    let written = desk.json("embed test --pretrained tiny --image-size 20 -o features.npy");
    assert!(written["n"] == 20 && written["width"] == 32, "{written}");
    desk.assert_fails("embed test -o features.npy", 2, &["RUN", "--pretrained"]);
}

#[test]
fn wrong_weights_give_a_cause_and_a_remedy() {
    let desk = desk();
    let tensors = SafeTensors::deserialize(WEIGHTS).unwrap();
    let changed = |name: &str, like: &str| {
        let others = tensors.tensors().into_iter().filter(|(other, _)| other != name);
        safetensors::serialize(others.chain(tensors.tensor(like).ok().map(|view| (name.into(), view))), None).unwrap()
    };
    for (bytes, words) in [
        (WEIGHTS[..WEIGHTS.len() / 2].to_vec(), ["cut", "download it again"]),
        (changed("layer1.0.se.fc1.weight", "conv1.weight"), ["se.fc1", "ResNet-18"]),
        (changed("layer2.0.bn1.running_var", ""), ["running_var", "ResNet-18"]),
        (changed("layer2.1.conv1.weight", "layer2.0.conv1.weight"), ["layer2.1.conv1", "ResNet-18"]),
    ] {
        desk.write("other.safetensors", bytes);
        desk.assert_fails("train photos --pretrained other.safetensors -o run", 2, &words);
    }
    desk.write("tiny/config.json", CONFIG.replace("resnet18", "resnetblur18"));
    desk.assert_fails("train photos --pretrained tiny -o run", 2, &["resnetblur18", "ResNet-18"]);
    desk.write("tiny/config.json", r#"{"architecture": "resnet18", "model_args": {"output_stride": 8}}"#);
    desk.assert_fails("train photos --pretrained tiny -o run", 2, &["output_stride", "ResNet-18"]);
    desk.write("tiny/config.json", r#"{"architecture": "resnet18", "input_size": [3, 20, 20]}"#);
    assert!(desk.run("train photos --pretrained tiny -o flat").1.contains("20x20x3"));
    std::fs::remove_file(desk.path("tiny/config.json")).unwrap();
    std::fs::create_dir(desk.path("tiny/config.json")).unwrap();
    desk.assert_fails("train photos --pretrained tiny -o run", 2, &["cannot read", "config.json"]);
    for name in ["resnet18", "weights/absent.safetensors"] {
        desk.assert_fails(&format!("train photos --pretrained {name} -o run"), 2, &[name, "neither", "timm/resnet18"]);
    }
}
