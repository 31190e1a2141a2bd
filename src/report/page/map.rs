//! The report's map of the examples, by the features that the model sees.

use plotters::style::RGBColor;
use serde_json::{Value, json};

use super::glimpses::{picture_of, short_id};
use super::sample::Sample;
use crate::Result;
use crate::algorithms::pca::principal_plane;

use crate::model::Predictor;
use crate::report::plot::{GREY, Plot};

/// The map shows at most this many labeled examples, and as many unlabeled ones.
const MOST_MAPPED: usize = 600;

const SIZE: [u32; 2] = [800, 520];
/// The room that a thumbnail and an id need, as percentages of the map's width and height.
const THUMBNAIL_ROOM: [f64; 2] = [9.0, 14.0];
const ID_ROOM: [f64; 2] = [17.0, 11.0];

pub(super) fn section(predictor: &Predictor, Sample { data, .. }: &Sample) -> Result<Value> {
    let chosen = [data.unlabeled(), data.labeled()].into_iter().flat_map(|all| all.into_iter().take(MOST_MAPPED));
    let shown = data.select(&Vec::from_iter(chosen));
    let (colours, mut legend) = predictor.model.pictured().colours(predictor.model, &shown);
    legend.extend(colours.contains(&GREY).then(|| ("unlabeled".into(), GREY)));
    let points = principal_plane(&predictor.features(&shown.examples)?)?;
    let dots = points.into_iter().map(|point| (point, None)).zip(colours).collect();
    let (svg, places) = Plot { dots, size: SIZE, is_bare: true, ..Plot::new("", "") }.svg_with_places()?;
    let picture = |i: usize| picture_of(shown.content(i));
    let room = if picture(0).is_some() { THUMBNAIL_ROOM } else { ID_ROOM };
    let mut marked = Vec::<[f64; 2]>::new();
    // The labeled examples are last, and get the first claim to a mark.
    let spot = |(i, place): (usize, [f64; 2])| {
        let has_room =
            marked.iter().all(|other| [0, 1].iter().any(|&axis| (other[axis] - place[axis]).abs() > room[axis]));
        marked.extend(has_room.then_some(place));
        let own = has_room.then(|| picture(i)).flatten();
        let id = short_id(&shown.origin.id(i));
        json!({ "at": place, "id": id, "label": shown.written_label(i), "is_marked": has_room, "picture": own })
    };
    let spots = Vec::from_iter(places.into_iter().enumerate().rev().map(spot));
    let key = |(name, RGBColor(red, green, blue))| json!([name, format!("#{red:02X}{green:02X}{blue:02X}")]);
    Ok(json!({ "svg": svg, "spots": spots, "legend": Vec::from_iter(legend.into_iter().map(key)) }))
}
