//! Lists of tags in one cell, as programs and people write them.

use serde_json::Value;

use super::trim;

/// A cell is split at the first of these that it holds, so `food, drink|spa` has two tags.
const SEPARATORS: [char; 3] = ['|', ';', ','];
const QUOTES: [char; 2] = ['"', '\''];
/// The label of an example that has no tag. A blank cell is unlabeled.
pub const NO_TAGS: &str = "[]";

/// The items of a list in JSON, or as Python, NumPy or PostgreSQL prints one. `None` for a cell without brackets.
pub fn bracketed(cell: &str) -> Option<Vec<String>> {
    if let Ok(items) = serde_json::from_str::<Vec<Value>>(cell) {
        let as_text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), String::from);
        return Some(tidied(items.iter().filter(|item| !item.is_null()).map(as_text)));
    }
    let inner = ["[]", "{}"].iter().find_map(|pair| cell.strip_prefix(&pair[..1])?.strip_suffix(&pair[1..]))?;
    // In `[a] or [b]`, the outer brackets are not a pair.
    if !inner.starts_with(QUOTES) && inner.contains(['[', ']']) {
        return None;
    }
    let mut items = Vec::new();
    let mut rest = inner.trim();
    while !rest.is_empty() {
        let quoted = QUOTES.iter().find_map(|&quote| rest.strip_prefix(quote)?.split_once(quote));
        let (item, after) = quoted.or_else(|| rest.split_once(SEPARATORS)).unwrap_or((rest, ""));
        items.push(item);
        rest = after.trim_start_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
    }
    Some(tidied(items))
}

/// The tags of a cell. One that `is_tag` as a whole is not split.
pub fn split_tags(cell: &str, is_tag: impl Fn(&str) -> bool) -> Vec<String> {
    let cell = trim(cell);
    if is_tag(cell) {
        return vec![cell.into()];
    }
    bracketed(cell).unwrap_or_else(|| match SEPARATORS.into_iter().find(|&separator| cell.contains(separator)) {
        Some(separator) => tidied(cell.split(separator)),
        None => tidied([cell]),
    })
}

/// The tags of a cell, where no tag is known that holds a separator itself.
pub fn tags_in(cell: &str) -> Vec<String> {
    split_tags(cell, |_| false)
}

/// A cell that [`split_tags`] reads back, whichever tags it knows. It is a JSON list if a name could be misread.
pub fn join_tags(tags: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let tags = Vec::from_iter(tags.into_iter().map(|tag| tag.as_ref().to_owned()));
    let joined = tags.join("|");
    if tags.is_empty() || tags_in(&joined) != tags { Value::from(tags).to_string() } else { joined }
}

fn tidied(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    items.into_iter().map(|item| trim(item.as_ref()).to_owned()).filter(|item| !item.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_of_a_list_gives_the_same_tags() {
        let cells = [
            "a b|c",
            "a b; c;",
            " a b , c",
            r#"["a b", "c"]"#,
            "['a b', 'c']",
            "['a b' 'c']",
            r#"{"a b",c}"#,
            "[a b, c]",
        ];
        for cell in cells {
            assert_eq!(split_tags(cell, |_| false), ["a b", "c"], "{cell}");
        }
        for cell in [NO_TAGS, "[ ]", "{}", "[null]"] {
            assert_eq!(split_tags(cell, |_| false), [""; 0], "{cell}");
        }
        assert_eq!(split_tags("food, drink|spa", |_| false), ["food, drink", "spa"]);
        assert_eq!(split_tags("food, drink", |cell| cell == "food, drink"), ["food, drink"]);
    }

    #[test]
    fn joined_tags_are_read_back_whatever_their_names_hold() {
        let lists: [&[&str]; 6] = [&[], &["a"], &["a", "b"], &["a, b"], &["a|b", "c"], &["[x]"]];
        for tags in lists {
            assert_eq!(split_tags(&join_tags(tags), |_| false), tags);
        }
        assert_eq!([join_tags(["a", "b"]), join_tags([""; 0])], ["a|b", NO_TAGS]);
    }
}
