//! What a column's name suggests. A name only makes a column a candidate, which the labels must then confirm.

use crate::data::columns::is_named_like_an_id;
use crate::data::strings::is_any;

/// Individuals, of which new ones keep coming.
const INDIVIDUALS: &[&str] = &[
    "patient",
    "subject",
    "subj",
    "participant",
    "proband",
    "person",
    "individual",
    "user",
    "customer",
    "client",
    "student",
    "author",
    "speaker",
    "donor",
    "animal",
    "specimen",
    "sample",
    "household",
    "group",
    "cluster",
    "pid",
];
/// Units of which there are many in some data, and a fixed few in other data.
const UNITS: &[&str] = &[
    "site",
    "batch",
    "lot",
    "plate",
    "field",
    "farm",
    "plot",
    "block",
    "device",
    "machine",
    "engine",
    "unit",
    "sensor",
    "station",
    "store",
    "school",
    "hospital",
    "clinic",
    "centre",
    "center",
    "lab",
    "study",
    "session",
    "trial",
    "run",
    "experiment",
    "well",
    "video",
    "clip",
    "family",
    "operator",
    "name",
    "mouse",
    "rat",
    "cow",
    "plant",
    "cell",
];
/// Columns with these names hold a point in time, whatever the order of the rows.
const MOMENTS: &[&str] = &["year", "yr", "date", "datetime", "timestamp", "unix"];
/// Columns with these names hold a point in time only where the rows are in their order: a `time` may be how long a
/// reaction ran.
const TIMES: &[&str] =
    &["time", "t", "day", "days", "week", "month", "hour", "minute", "second", "step", "epoch", "cycle"];
const QUANTITIES: &[&str] = &[
    "dose",
    "dosage",
    "age",
    "temp",
    "temperature",
    "conc",
    "concentration",
    "pressure",
    "speed",
    "rpm",
    "load",
    "weight",
    "mass",
    "length",
    "height",
    "width",
    "depth",
    "size",
    "distance",
    "price",
    "cost",
    "amount",
    "count",
    "level",
    "ph",
    "voltage",
    "current",
    "power",
    "angle",
    "frequency",
    "wavelength",
    "score",
    "rate",
    "percent",
];

/// The words of a name like `patient_id` or `PatientNo`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, own) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && own.is_uppercase()).then_some(' '));
        spaced.push(if own.is_alphabetic() { own } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}

fn has_word(name: &str, wanted: &[&str]) -> bool {
    words(name).iter().any(|word| is_any(word, wanted))
}

/// Whether the name has a `wanted` word, and otherwise only fillers like `number`. A `sample_weight` is not a sample,
/// and an `age_group` is not a group.
fn is_only(name: &str, wanted: &[&str]) -> bool {
    let is_filler = |word: &str| is_any(word, &["number", "num", "code", "name"]);
    has_word(name, wanted) && words(name).iter().all(|word| is_any(word, wanted) || is_filler(word))
}

pub fn names_individuals(name: &str) -> bool {
    is_named_like_an_id(name) || is_only(name, INDIVIDUALS)
}

pub fn names_units(name: &str) -> bool {
    is_only(name, UNITS)
}

pub fn names_moments(name: &str) -> bool {
    has_word(name, MOMENTS) && !names_births(name)
}

pub fn names_times(name: &str) -> bool {
    has_word(name, TIMES) || names_moments(name)
}

/// A date of birth is a property of its row, and says nothing of when the row came.
pub fn names_births(name: &str) -> bool {
    has_word(name, &["birth", "birthday", "birthdate", "born", "dob", "built", "founded"])
}

pub fn names_quantities(name: &str) -> bool {
    has_word(name, QUANTITIES)
}

pub fn names_classes(name: &str) -> bool {
    is_only(name, &["class", "species", "category", "type", "kind", "digit", "variety", "cultivar", "id"])
}

pub fn names_coordinates(name: &str) -> bool {
    has_word(
        name,
        &["lat", "latitude", "lon", "lng", "long", "longitude", "east", "easting", "north", "northing", "x", "y"],
    )
}
