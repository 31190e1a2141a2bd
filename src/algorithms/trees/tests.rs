use super::*;
use crate::Key;
use crate::algorithms::matrix::Matrix;
use crate::gpu::Instructions;

/// A column for each example. The second feature is constant.
fn features(count: usize, seed: u64) -> Matrix {
    Matrix::from_fn(
        3,
        count,
        |axis, i| if axis == 1 { 7.0 } else { (Key(seed).at(axis).at(i).0 % 1000) as f32 / 1000.0 },
    )
}

fn corner(features: &Matrix) -> Vec<u32> {
    features.column_iter().map(|x| u32::from(x[0] > 0.5) + u32::from(x[0] > 0.5 && x[2] > 0.3)).collect()
}

fn all_kinds(features: &Matrix, targets: Targets) -> Vec<Ensemble> {
    let kinds = [Thresholds::All, Thresholds::Random].into_iter().flat_map(|thresholds| {
        let forest = Forest { trees: 20, thresholds, features_tried: 2 };
        let boosting = Boosting { rounds: 300, rate: 0.3, depth: 3, thresholds, features_tried: 2 };
        let boosted = boosting.fit(features, targets, Key(1), &mut || Ok(())).unwrap();
        [forest.fit(features, targets, Key(1)), boosted]
    });
    kinds.collect()
}

#[test]
fn every_kind_learns_steps_of_numbers_and_of_classes() {
    let (known, new) = (features(1500, 1), features(200, 2));
    let (classes, truths) = (corner(&known), corner(&new));
    for ensemble in all_kinds(&known, Targets::Numbers(&Vec::from_iter(classes.iter().map(|&it| it as f32)))) {
        let [means, _] = ensemble.predict(new.as_slice(), 3);
        let error = means.iter().zip(&truths).map(|(mean, &truth)| (mean - f64::from(truth)).powi(2)).sum::<f64>();
        assert!(error / 200.0 < 0.03, "{error}");
    }
    for ensemble in all_kinds(&known, Targets::Classes(&classes, 3)) {
        let [means, _] = ensemble.predict(new.as_slice(), 3);
        let is_right = |&(scores, &truth): &(&[f64], &u32)| scores.iter().all(|score| *score <= scores[truth as usize]);
        assert!(means.chunks(3).zip(&truths).filter(is_right).count() >= 194);
    }
}

#[test]
fn a_tree_with_all_thresholds_splits_at_the_middle_of_the_best_gap() {
    let features = Matrix::from_vec(1, 6, vec![4.0, 0.0, 9.0, 1.0, 2.0, 8.0]);
    let growth = grow::Growth {
        thresholds: Thresholds::All,
        features_tried: 1,
        fewest_to_split: 2,
        fewest_in_leaf: 1,
        most_depth: 1,
    };
    let targets = Targets::Numbers(&[7.0, 1.0, 9.0, 2.0, 3.0, 8.0]);
    // Few examples are compared in vectors, and many are sorted.
    for repeats in [1, 10] {
        let examples = Vec::from_iter(0..6).repeat(repeats);
        let tree = grow::grow(&grow::Features::new(&features), targets, examples, growth, &mut Key(0).rng());
        let outputs = Ensemble::new(vec![tree], 1).predict(&[3.0, 3.01].repeat(20), 1);
        assert_eq!(outputs, [[2.0, 8.0].repeat(20), vec![0.0; 40]]);
    }
}

#[test]
fn stored_trees_come_back_and_no_changed_number_makes_a_walk_fail() {
    let known = features(12, 1);
    let forest = Forest { trees: 2, thresholds: Thresholds::Random, features_tried: 1 };
    let ensemble = forest.fit(&known, Targets::Classes(&corner(&known), 3), Key(0));
    let arrays = ensemble.to_arrays();
    assert_eq!(Ensemble::from_arrays(&arrays, 3, 3), Some(ensemble));
    let mut refused = 0;
    for (name, array) in &arrays {
        for (index, value) in (0..array.values.len()).flat_map(|i| [-1.0, 0.0, 3.0, 1e30, f32::NAN].map(|it| (i, it))) {
            let mut changed = arrays.clone();
            changed.get_mut(name).unwrap().values[index] = value;
            match Ensemble::from_arrays(&changed, 3, 3) {
                Some(ensemble) => {
                    assert_eq!(ensemble.predict(known.as_slice(), 3)[0].len(), 36);
                    assert_eq!(ensemble.predict(&known.as_slice().repeat(3), 3)[0].len(), 108);
                }
                None => refused += 1,
            }
        }
    }
    assert!(refused > 20);
}

#[test]
fn many_examples_at_once_get_the_bits_that_each_gets_alone() {
    let known = features(90, 1);
    let classes = corner(&known);
    let numbers = Vec::from_iter(known.column_iter().map(|x| x[0] * x[2]));
    // These fill one group and part of another.
    let new = [known.as_slice(), features(210, 2).as_slice()].concat();
    for targets in [Targets::Numbers(&numbers), Targets::Classes(&classes, 3)] {
        for ensemble in all_kinds(&known, targets) {
            let alone = Vec::from_iter(new.chunks(3).map(|example| ensemble.predict(example, 3)));
            let expected = [0, 1].map(|part| Vec::from_iter(alone.iter().flat_map(|own| own[part].clone())));
            for instructions in Instructions::available() {
                assert_eq!(ensemble.predict_with(instructions, &new, 3), expected, "{instructions:?}");
            }
        }
    }
}
