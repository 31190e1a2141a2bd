//! Bounds on a column or on a weighted sum of columns, and how they are read from a text like `2*sand + lime <= 60`.

use super::bounds::Bounds;
use super::rounding::tidy;
use crate::data::strings::{Cell, Convention, NameIndex, is_same_unit, list, quote, suggest, typed_number};
use crate::settings::REQUIRE;
use crate::{Error, Result};

const EXAMPLES: &str = r#"write one like "cost<=60", "20<=water<=35" or "2*sand+lime<=gravel""#;
const MOST_CHARS: usize = 2000;
/// Other ways to type a sign, and the sign that stands for each while a text is read.
const SIGNS: [(&str, &str); 8] =
    [("<=", "≤"), ("=<", "≤"), (">=", "≥"), ("=>", "≥"), ("==", "="), ("\u{2212}", "-"), ("×", "*"), ("·", "*")];
const COMPARISONS: [char; 5] = ['<', '≤', '=', '≥', '>'];

/// A weighted sum of columns that must stay within bounds.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// Each column's name and its weight. A column that stands alone in a typed requirement has the weight 1.
    pub terms: Vec<(String, f64)>,
    pub bounds: Bounds,
    /// Where the user stated it, to begin a message with.
    pub place: String,
}

/// What the words of a requirement may mean.
pub struct Operands {
    pub names: Vec<String>,
    /// The unit of each name's values, or an empty string.
    pub units: Vec<String>,
    pub has_decimal_comma: bool,
}

/// A number times a column, or a number alone.
struct Term {
    factor: f64,
    column: Option<usize>,
    unit: &'static str,
}

impl Requirement {
    /// One requirement for each comparison in the text, so two for `20<=water<=35`.
    pub fn read(text: &str, operands: &Operands) -> Result<Vec<Self>> {
        let place = REQUIRE.with(quote(text.trim()));
        let error = |problem: String| Error::input(format!("{place}: {problem}"));
        let plain = SIGNS.iter().fold(text.to_owned(), |text, (typed, sign)| text.replace(typed, sign));
        let signs = Vec::from_iter(plain.chars().filter(|sign| COMPARISONS.contains(sign)));
        let sides = Vec::from_iter(plain.split(COMPARISONS).map(str::trim));
        if !(1..=2).contains(&signs.len()) || sides.contains(&"") || plain.len() > MOST_CHARS {
            return Err(error(format!("this is no bound; {EXAMPLES}")));
        }
        let index = NameIndex::new(&operands.names);
        let sides = sides.into_iter().map(|side| operands.sum(side, &index).map_err(error));
        let sides = sides.collect::<Result<Vec<_>>>()?;
        let compare = |(pair, sign): (&[Vec<Term>], char)| {
            let (terms, bounds) = operands.compare(&pair[0], sign, &pair[1]).map_err(error)?;
            Ok(Self { terms, bounds, place: place.clone() })
        };
        sides.windows(2).zip(signs).map(compare).collect()
    }

    /// Joins the requirements on the same sum, and refuses those that contradict each other.
    pub fn merge(all: Vec<Self>) -> Result<Vec<Self>> {
        let mut merged = Vec::<Self>::new();
        for own in all {
            let Some(earlier) = merged.iter_mut().find(|earlier| earlier.terms == own.terms) else {
                merged.push(own);
                continue;
            };
            if earlier.place != own.place {
                earlier.place = format!("{} with {}", earlier.place, own.place);
            }
            let problem = format!("nothing is both {} and {}", earlier.bounds, own.bounds);
            earlier.bounds = earlier.bounds.and(own.bounds);
            if earlier.bounds.are_empty() {
                return Err(earlier.error(problem));
            }
        }
        Ok(merged)
    }

    /// The column that it bounds, unless it is on a sum of several.
    pub fn column(&self) -> Option<&String> {
        if let [(name, 1.0)] = &self.terms[..] { Some(name) } else { None }
    }

    /// The weighted sum of these `values`, one for each term.
    pub fn sum(&self, values: impl Iterator<Item = f64>) -> f64 {
        let parts = Vec::from_iter(values.zip(&self.terms).map(|(value, (_, weight))| weight * value));
        tidy(parts.iter().sum(), parts.iter().fold(0.0, |size, part| part.abs().max(size)))
    }

    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::input(format!("{}: {problem}", self.place))
    }
}

impl Operands {
    /// The terms of one side. A name like `fly-ash` may hold a sign, so each term is the longest text that is a term.
    fn sum(&self, side: &str, index: &NameIndex) -> Result<Vec<Term>, String> {
        let mut terms = Vec::new();
        let mut rest = side;
        while !rest.is_empty() {
            let sign = if rest.starts_with('-') { -1.0 } else { 1.0 };
            rest = rest.strip_prefix(['+', '-']).unwrap_or(rest).trim_start();
            let ends = rest.match_indices(['+', '-']).map(|(end, _)| end).filter(|&end| end > 0);
            let ends = Vec::from_iter(ends.chain([rest.len()]));
            let longest = ends.iter().rev().find_map(|&end| Some((self.term(rest[..end].trim(), index)?, end)));
            let (term, end) = longest.ok_or_else(|| self.why_not(rest[..ends[0]].trim(), index))?;
            terms.push(Term { factor: sign * term.factor, ..term });
            rest = &rest[end..];
        }
        Ok(terms)
    }

    fn term(&self, text: &str, index: &NameIndex) -> Option<Term> {
        let number = |text: &str| typed_number(text, self.has_decimal_comma).ok().filter(|it| it.abs() < 1e150);
        let name = |text: &str| index.find(text.trim()).or_else(|| index.find(text.trim().trim_matches(['"', '\''])));
        let of_column = |factor: f64, column: usize| Term { factor, column: Some(column), unit: "" };
        let product = |cut: usize| {
            let (before, after) = text.split_at(cut);
            if let Some(divisor) = after.strip_prefix('/') {
                return Some(of_column(1.0 / number(divisor).filter(|it| it.abs() > 1e-150)?, name(before)?));
            }
            let name_first = || Some(of_column(number(after.strip_prefix('*')?)?, name(before)?));
            // A comma after the number would rather begin another bound.
            let factor = number(before).filter(|_| !before.trim_end().ends_with(','));
            name_first().or_else(|| Some(of_column(factor?, name(after.trim_start_matches('*'))?)))
        };
        let with_unit = || match Cell::read(text) {
            Cell::Number(reading, unit) if !unit.is_empty() => {
                let convention = if self.has_decimal_comma { Convention::European } else { Convention::American };
                Some(Term { factor: reading.value(convention), column: None, unit })
            }
            _ => None,
        };
        let constant = number(text).map(|factor| Term { factor, column: None, unit: "" });
        constant
            .or_else(|| Some(of_column(1.0, name(text)?)))
            .or_else(|| text.char_indices().rev().find_map(|(cut, _)| product(cut)))
            .or_else(with_unit)
    }

    /// Why a text is no term.
    fn why_not(&self, text: &str, index: &NameIndex) -> String {
        let factors = Vec::from_iter(text.split(['*', '/']).map(str::trim));
        let is_known = |text: &str| index.find(text).is_some() || typed_number(text, self.has_decimal_comma).is_ok();
        match factors.into_iter().find(|factor| !is_known(factor)) {
            Some("") => format!("a term is missing; {EXAMPLES}"),
            Some(number) if Cell::is_number(number) => {
                typed_number(number, self.has_decimal_comma).err().unwrap_or_default()
            }
            Some(name) if [",", ";", "&", " and "].iter().any(|joint| name.contains(joint)) => {
                format!("{} is no column or number; give each bound on its own", quote(name))
            }
            Some(name) => format!("there is no column {}; {}", quote(name), suggest(name, &self.names)),
            None => format!(r#"{} is no number times a column; write a ratio like "water<=0.5*cement""#, quote(text)),
        }
    }

    /// Moves the columns to the left and the numbers to the right.
    fn compare(&self, left: &[Term], sign: char, right: &[Term]) -> Result<(Vec<(String, f64)>, Bounds), String> {
        let mut weights = vec![0.0; self.names.len()];
        let mut limit = 0.0;
        for (side, terms) in [(1.0, left), (-1.0, right)] {
            for term in terms {
                match term.column {
                    Some(column) => weights[column] += side * term.factor,
                    None => limit -= side * term.factor,
                }
            }
        }
        let used = Vec::from_iter((0..weights.len()).filter(|&column| weights[column] != 0.0));
        let names = Vec::from_iter(used.iter().map(|&column| self.names[column].clone()));
        let &first = used.first().ok_or(format!("it bounds no column; {EXAMPLES}"))?;
        let is_foreign = |unit: &&str| !unit.is_empty() && used.iter().any(|&it| !is_same_unit(unit, &self.units[it]));
        if let Some(unit) = left.iter().chain(right).map(|term| term.unit).find(is_foreign) {
            return Err(format!("the cells of {} are not in {}; give the number alone", list(&names), quote(unit)));
        }
        // With the first weight positive, two bounds on one sum have the same terms.
        let divisor = if used.len() == 1 { weights[first] } else { weights[first].signum() };
        let limit = tidy(limit / divisor, (limit / divisor).abs());
        let bounds = match if divisor < 0.0 { mirrored(sign) } else { sign } {
            '<' => Bounds { max: limit.next_down(), ..Bounds::ANY },
            '≤' => Bounds { max: limit, ..Bounds::ANY },
            '≥' => Bounds { min: limit, ..Bounds::ANY },
            '>' => Bounds { min: limit.next_up(), ..Bounds::ANY },
            _ => Bounds::exactly(limit),
        };
        Ok((names.into_iter().zip(used.iter().map(|&column| weights[column] / divisor)).collect(), bounds))
    }
}

fn mirrored(sign: char) -> char {
    COMPARISONS.into_iter().zip(COMPARISONS.into_iter().rev()).find(|pair| pair.0 == sign).map_or(sign, |pair| pair.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String> {
        let names = ["sand", "fly-ash", "Cost (EUR)", "purity", "w/c"].map(String::from).into();
        let units = ["", "", "", "%", ""].map(String::from).into();
        let all = Requirement::read(text, &Operands { names, units, has_decimal_comma: false })?;
        let [Requirement { terms, bounds, .. }] = &Requirement::merge(all)?[..] else { panic!("{text}") };
        Ok(format!("{}: {bounds}", Vec::from_iter(terms.iter().map(|(name, it)| format!("{it} {name}"))).join(", ")))
    }

    #[test]
    fn bounds_are_read_as_people_type_them() -> Result<()> {
        for (text, meaning) in [
            (" cost (eur) =< 60,5", "1 Cost (EUR): 60.5 or less"),
            ("40 < SAND", "1 sand: more than 40"),
            ("-2*sand>=-1e-3", "1 sand: 0.0005 or less"),
            ("20≤sand≤35", "1 sand: between 20 and 35"),
            ("sand<=fly-ash", "1 sand, -1 fly-ash: 0 or less"),
            ("2 sand - Fly Ash*0.5 + 1 == 4", "2 sand, -0.5 fly-ash: 3"),
            ("fly-ash/4-sand<-2", "1 sand, -0.25 fly-ash: more than 2"),
            ("purity>=99.5%", "1 purity: 99.5 or more"),
            ("'w/c' < 0", "1 w/c: less than 0"),
        ] {
            assert_eq!(read(text)?, meaning, "{text}");
        }
        Ok(())
    }

    #[test]
    fn each_fault_is_refused_with_the_text() {
        for (text, problem) in [
            ("sand", "this is no bound"),
            ("sand<=", "this is no bound"),
            ("2*sandd<=3", r#"no column "sandd"; did you mean "sand"?"#),
            ("sand+<=3", "a term is missing"),
            ("sand/purity<=3", "write a ratio like"),
            ("sand<=1,500", "decimals or thousands"),
            ("sand<=5%", r#"not in "%""#),
            ("sand<=60, purity<=3", "give each bound on its own"),
            ("3<=4", "bounds no column"),
            ("5<=sand<=4", "nothing is both 5 or more and 4 or less"),
        ] {
            let error = read(text).unwrap_err().to_string();
            assert!(error.contains(text) && error.contains(problem), "{text}: {error}");
        }
    }
}
