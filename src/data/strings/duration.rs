//! Spans of time as spreadsheets, pandas and Python write them, in seconds.

/// The two formats of a duration. Each acts as a unit, so that a column which mixes them is refused: beside `1:05:30`,
/// `45:30` would mean minutes and seconds.
const WITH_SECONDS: &str = "h:mm:ss";
const WITHOUT_SECONDS: &str = "h:mm";

pub fn is_duration(unit: &str) -> bool {
    [WITH_SECONDS, WITHOUT_SECONDS].contains(&unit)
}

/// Whether cells in this spelling may just as well be ratios or scores, as `30:10` may.
pub fn may_be_ratios(unit: &str) -> bool {
    unit == WITHOUT_SECONDS
}

/// The seconds of `45:30:00`, `-0:05`, `1 days 21:30:00` or `1 day, 21:30:00`, and the name of the spelling.
pub fn read(text: &str) -> Option<(f64, &'static str)> {
    if text.len() > 40 || !text.contains(':') {
        return None;
    }
    let (days, clock) = match text.split_once(" day") {
        Some((days, rest)) => (days.parse::<i32>().ok()?, rest.trim_start_matches(['s', ',', ' ', '+'])),
        None => (0, text),
    };
    let (sign, clock) = clock.strip_prefix('-').map_or((1.0, clock), |rest| (-1.0, rest));
    let below_sixty = |part: &str| {
        let has_two_digits = part.bytes().take_while(u8::is_ascii_digit).count() == 2;
        part.replace(',', ".").parse::<f64>().ok().filter(|&value| has_two_digits && value < 60.0)
    };
    let (hours, seconds, spelling) = match Vec::from_iter(clock.split(':'))[..] {
        [hours, minutes] if minutes.len() == 2 => (hours, 60.0 * below_sixty(minutes)?, WITHOUT_SECONDS),
        [hours, minutes, seconds] => (hours, 60.0 * below_sixty(minutes)? + below_sixty(seconds)?, WITH_SECONDS),
        _ => return None,
    };
    Some((86_400.0 * f64::from(days) + sign * (3600.0 * f64::from(hours.parse::<u32>().ok()?) + seconds), spelling))
}
