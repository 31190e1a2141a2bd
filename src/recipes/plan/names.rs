//! The plan where the user has listed a class that has no label. Only its name can say what it is.

use std::collections::HashSet;

use super::planner::Planner;
use super::text_learners::use_pretrained;
use crate::data::{Dataset, list};

use crate::notices::Notice;
use crate::recipes::Method;
use crate::recipes::features::telling_texts;
use crate::recipes::learners::WithNames;
use crate::settings::{CLASSES, METHOD_AUTO, PRETRAINED_AUTO};
use crate::{Error, Result};

/// The positions of the listed classes that no example has as its label.
pub(super) fn classes_without_labels(data: &Dataset) -> Vec<usize> {
    let labeled = HashSet::<u32>::from_iter((0..data.examples.len()).filter_map(|example| data.labels.class(example)));
    let names = data.schema.class_names();
    let lacks_labels =
        |&class: &usize| data.schema.descriptions.contains_key(&names[class]) && !labeled.contains(&(class as u32));
    (0..names.len()).filter(lacks_labels).collect()
}

/// Any learner that does not read the names would rule these `unlabeled` classes out, and no held-out label could show that.
pub(super) fn plan(planner: &mut Planner, unlabeled: &[usize]) -> Result<()> {
    let Planner { options, data, .. } = *planner;
    let names = data.schema.class_names();
    let named = |classes: &[usize]| list(&Vec::from_iter(classes.iter().map(|&class| &names[class])));
    let refuse = |classes: &[usize], remedy: String| {
        Err(Error::input(format!("no example is labeled {}; {remedy}", named(classes))))
    };
    if data.examples.text_columns().is_empty() {
        return refuse(unlabeled, format!("label some of each, or leave those out of {CLASSES}"));
    }
    let pretrained = options.pretrained.clone().or_else(|| options.warm_start().pretrained());
    let Some(pretrained) = pretrained.filter(|_| options.method == Method::Auto) else {
        return refuse(unlabeled, format!("to learn from the names, use {PRETRAINED_AUTO} with {METHOD_AUTO}"));
    };
    let texts = telling_texts(&data.schema, names.iter());
    let codes = Vec::from_iter(
        unlabeled.iter().copied().filter(|&class| texts.as_ref().is_none_or(|all| all[class].is_none())),
    );
    if !codes.is_empty() {
        return refuse(
            &codes,
            format!(
                "such names say too little, so describe the classes in a file for {CLASSES}, or label some of each"
            ),
        );
    }
    options.ranks.require_one("auto on the names of classes")?;
    use_pretrained(planner, pretrained);
    planner.add_candidate(WithNames::Prototypes, 1.0);
    let finding = match planner.labels {
        0 => "there is no label, so the model goes by the names of the classes alone, and has no score".into(),
        _ => format!(
            "these classes have no label, so they are learned from their names, and not scored: {}",
            named(unlabeled)
        ),
    };
    planner.say(Notice::warning("names_alone", finding).with_remedy("label a few examples of each class"));
    if planner.labels >= 2 * names.len() {
        planner.add_candidate(WithNames::Logistic, 1.0);
    }
    Ok(())
}
