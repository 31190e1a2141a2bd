//! Reads a `.npy` array for training.

use std::collections::HashSet;

use crate::Result;
use crate::data::columns::{LeftOut, Pruning, prune, retain_columns};
use crate::data::dataset::{Clues, Dataset, Examples, Input, Origin, Rows, Schema, numbered_columns};
use crate::data::formats::{ArrayFile, Format};
use crate::data::io::Source;
use crate::data::labels::target::ReadLabels;
use crate::data::labels::{Ids, RawLabels};
use crate::data::load::numbers::settle_codes;
use crate::data::load::training_labels::{style_with_labels, visible_labels};
use crate::data::load::{ReadOptions, originals};
use crate::data::strings::quote;
use crate::data::structure::remove_counters;
use crate::settings::{IGNORE, UNLABELED};

pub fn load_array(source: &Source, mut file: ArrayFile, options: &ReadOptions) -> Result<Dataset> {
    let ArrayFile { columns: width, rows: own, .. } = file;
    let mut rows = Rows { columns: width, values: Vec::new() };
    file.read(own, &mut rows.values)?;
    let mut arrays = vec![(source.clone(), own)];
    for more in &options.unlabeled {
        if Format::of(more)? != Format::Npy {
            return more.refuse(format!("it is not a .npy file; {UNLABELED} needs an array like {source}"));
        }
        let mut file = ArrayFile::open(more)?;
        if file.columns != width {
            return more.refuse(format!("it has {} columns, but {source} has {width}; make them match", file.columns));
        }
        arrays.push((more.clone(), file.rows));
        file.read(file.rows, &mut rows.values)?;
    }
    options.notation().blank_missing_codes(&mut rows.values);
    let mut raw = RawLabels::blank(rows.len());
    options.label_files().add_to(&mut raw, own, &Ids::Numbers, originals::of_arrays(arrays, width))?;
    let visible = visible_labels(source, &mut raw, options, false)?;
    let may_be_codes = visible.may_be_codes(options);
    let ReadLabels { labels, classes, censored } = visible;

    let mut columns = numbered_columns(width);
    let mut keep = vec![true; width];
    // An earlier model's columns are selected only from an array of the width that it was trained on. Any other array
    // keeps all its columns, and `load` compares those with the model's.
    if let Some(Input::Table(used)) = options.model_input() {
        let used: HashSet<_> = used.iter().map(|column| &column.name).collect();
        let same_width = options.like.as_ref().is_some_and(|schema| schema.array_width == Some(width));
        keep = columns.iter().map(|column| !same_width || used.contains(&column.name)).collect();
    }
    for name in &options.ignore {
        let unknown = || format!("there is no column {} for {IGNORE}; count from 0 to {}", quote(name), width - 1);
        let column = name.trim().parse().ok().filter(|&column: &usize| column < width);
        keep[column.ok_or_else(|| source.error(unknown()))?] = false;
    }
    retain_columns(&mut columns, &mut rows, &keep);
    let mut left_out = LeftOut::default();
    let mut clues = Clues::default();
    if options.like.is_none() {
        if !options.has_no_order() {
            clues.columns = remove_counters(&mut columns, &mut rows, own, &labels, &[], &mut left_out);
        }
        let pruning = Pruning { purpose: options.purpose, wanted: &[], removes_row_numbers: options.has_no_order() };
        prune(&mut columns, &mut rows, own, &labels, &pruning, |_| true, &mut left_out);
    }
    let left_out = left_out.report(source, !columns.is_empty())?;
    let picks = raw.picks.clone().into();
    let origin = Origin {
        left_out,
        picks,
        failed: raw.failed(),
        suggested: raw.are_suggested,
        written: raw.written.clone(),
        ..Origin::default()
    };
    let style = style_with_labels(&raw, options);
    let schema = Schema { array_width: Some(width), style, ..Schema::new(Input::Table(columns), classes) };
    let groups = raw.numbered_groups();
    let mut data =
        Dataset { groups, origin, censored, clues, ..Dataset::with_schema(schema, Examples::Rows(rows), labels) };
    if may_be_codes {
        settle_codes(source, raw, &mut data, options)?;
    }
    Ok(data)
}
