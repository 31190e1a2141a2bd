//! Units as they are typed in a row below the header, and whether two spellings mean one unit.

use unicode_normalization::UnicodeNormalization;

/// Units that are only letters. Any short word could be a category, so only these count.
const LETTER_UNITS: &str = "a atm au bar bpm c cal cm count counts d day days db deg degc degf degrees eur f ft g gb gbp \
    gpa grams h ha hours hpa hr hrs hz in j k kb kcal kg khz kj km kn kpa kv kw kwh l lb lbs lux m ma mb mbar meters \
    metres mg mhz mi min minutes ml mm mmhg mmol mol months mpa mph ms mv mw n ng nm ntu ohm oz pa pcs percent ph ppb \
    ppm psi psu rad rpm s sec seconds t ug ul um unit unitless units usd v w weeks y years yr";

/// Whether a cell that is not a number could be the unit or the date format of its column.
pub fn looks_like_unit(text: &str) -> bool {
    let has_sign = text.contains(['/', '%', '°', 'º', '℃', 'µ', 'μ', '²', '³', '^', '‰', '$', '€', '£', '¥', 'Ω', 'Å']);
    let is_format = ["yy", "hh"].iter().any(|part| text.to_lowercase().contains(part));
    let is_known = |word: &str| LETTER_UNITS.split_whitespace().any(|unit| unit.eq_ignore_ascii_case(word));
    let mut words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
    let starts_with_unit = text.starts_with(char::is_alphabetic) && words.peek().is_some() && words.all(is_known);
    text.chars().count() <= 24 && (without_brackets(text) != text || has_sign || is_format || starts_with_unit)
}

pub fn without_brackets(text: &str) -> &str {
    let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    [('(', ')'), ('[', ']')].into_iter().find_map(inside).unwrap_or(text).trim()
}

pub fn is_same_unit(a: &str, b: &str) -> bool {
    canonical(a) == canonical(b)
}

/// Letter case is ignored, except in a last `M`, which tells millimolar from millimetres.
fn canonical(unit: &str) -> String {
    let unit: String = unit.nfkc().filter(|c| !matches!(c, ' ' | '^')).collect();
    let molar = if unit.ends_with('M') && unit.starts_with(char::is_lowercase) { "olar" } else { "" };
    let unit = unit.to_lowercase().replace('μ', "u").replace("deg", "°") + molar;
    let synonyms = [("$", "usd"), ("€", "eur"), ("£", "gbp"), ("lbs", "lb"), ("percent", "%"), ("d", "days")];
    synonyms.into_iter().find(|&(other, _)| other == unit).map_or(unit, |(_, usual)| usual.into())
}
