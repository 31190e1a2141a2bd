//! Where a campaign stands: its best run so far, and whether another round is likely to beat that.

use super::campaign::{Campaign, describe_run};

/// A round is called likely to gain from the first chance, and unlikely below the second.
const LIKELY: f64 = 0.6;
const UNLIKELY: f64 = 0.2;

/// Where a campaign stands before the picks of a round are measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// The best example so far that meets the bounds, or with several goals all those on their trade-off.
    pub best: Vec<usize>,
    /// Roughly the chance that some pick beats the best, or while there is none, that some pick succeeds and meets the
    /// bounds. `None` in a round that only explores.
    pub chance_to_beat: Option<f64>,
    /// The same in a sentence. It is `None` while there is nothing to say.
    pub summary: Option<String>,
}

impl Standing {
    /// `chances` has each pick's chance to beat the best, where the picks before it do not.
    pub(super) fn of(campaign: &Campaign, chances: &[f64]) -> Self {
        let best = campaign.best();
        let all_miss = chances.iter().map(|chance| 1.0 - chance).reduce(|all, next| all * next);
        let chance_to_beat = all_miss.map(|chance| 1.0 - chance).filter(|_| !campaign.succeeded().is_empty());
        let summary = so_far(campaign, &best).map(|(state, gain)| match chance_to_beat.map(roughly).zip(gain) {
            Some((chance, gain)) => format!("{state}; another round {} {gain} ({})", verdict(chance), percent(chance)),
            None => state,
        });
        Self { best, chance_to_beat, summary }
    }
}

/// What the runs have reached, and what it would mean to do better.
fn so_far(campaign: &Campaign, best: &[usize]) -> Option<(String, Option<&'static str>)> {
    let runs = campaign.runs().len();
    let within = if campaign.is_bounded { " within the bounds" } else { "" };
    Some(match (campaign.round.goals, best) {
        _ if runs == 0 => return None,
        _ if campaign.succeeded().is_empty() => {
            (format!("every run has failed, {runs} in all, so these picks keep away from them"), None)
        }
        _ if campaign.counting().is_empty() => ("no run is known to meet the bounds yet".into(), Some("find one")),
        ([], _) if campaign.is_bounded => {
            (format!("{} of the {runs} runs are within the bounds", campaign.counting().len()), None)
        }
        (_, []) => return None,
        ([goal], &[run, ..]) => {
            let value = goal.data.written_label(run).unwrap_or_default();
            let state = format!(
                "the best run so far{within} is {}, with {value} as {}",
                describe_run(goal.data, run),
                goal.name()
            );
            (state, Some("beat it"))
        }
        (_, front) => (
            format!("the trade-off between the goals{within} has {} of the {runs} runs", front.len()),
            Some("extend it"),
        ),
    })
}

/// To the nearest twentieth.
fn roughly(chance: f64) -> f64 {
    (20.0 * chance).round() / 20.0
}

fn verdict(chance: f64) -> &'static str {
    match chance {
        LIKELY.. => "is likely to",
        UNLIKELY.. => "may",
        _ => "is unlikely to",
    }
}

/// The estimate is rough, so it claims no certainty.
fn percent(chance: f64) -> String {
    match chance {
        1.0.. => "a chance of over 95%".into(),
        0.05.. => format!("a chance of about {:.0}%", 100.0 * chance),
        _ => "a chance of under 5%".into(),
    }
}
