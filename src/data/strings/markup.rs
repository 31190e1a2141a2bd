//! Removes HTML from text that may or may not be HTML. Anything that is not clearly markup is kept. Saved vocabularies
//! depend on these rules, so a change alters what stored models predict.

use std::borrow::Cow;

/// Tags that end a sentence.
const BLOCKS: &str = "p br div hr li ul ol dl dt dd h1 h2 h3 h4 h5 h6 table thead tbody tr td th caption blockquote \
    pre center html head title body section article header footer nav aside main figure figcaption form script style";
/// Tags that may stand inside a word.
const INLINE: &str = "a b i u s q em strong span font small big sub sup code tt cite abbr mark del ins strike wbr";

/// The text without its tags and entities, and with a blank line where a block begins or ends.
pub fn strip(text: &str) -> Cow<'_, str> {
    // Entities come first, because scraped text often has its tags escaped.
    let text: Cow<str> = if text.contains('&') { decode_entities(text).into() } else { text.into() };
    if text.contains('<') { remove_tags(&text).into() } else { text }
}

fn decode_entities(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        // Text that was escaped twice has `&amp;quot;`.
        let piece = piece.trim_start_matches("amp;");
        match piece.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest))) {
            Some((meaning, rest)) => plain.extend([&meaning, rest]),
            None => plain.extend(["&", piece]),
        }
    }
    plain
}

/// The text that `&name;` stands for, if that is an entity.
fn entity(name: &str) -> Option<String> {
    let written = format!("&{name};");
    let decoded = html_escape::decode_html_entities(&written);
    Some(match name {
        _ if decoded == written => return None,
        "rsquo" | "lsquo" => "'".into(),
        "shy" => String::new(),
        "hellip" => "...".into(),
        _ if name.starts_with('#') || decoded.is_ascii() || decoded.contains(char::is_alphabetic) => decoded.into(),
        // Named symbols such as `&trade;` and `&frac12;` would otherwise join the word before them.
        _ => " ".into(),
    })
}

fn remove_tags(text: &str) -> String {
    let mut pieces = text.split('<');
    let mut plain = String::from(pieces.next().unwrap_or_default());
    let mut code_start = None;
    for piece in pieces {
        let Some((tag, rest)) = piece.split_once('>').and_then(|(inside, rest)| Some((Tag::read(inside)?, rest)))
        else {
            plain.extend(["<", piece]);
            continue;
        };
        // The content of a script or a style is removed only when its closing tag is found, since a text may merely
        // mention the opening tag.
        if tag.is_among("script style") {
            let start = std::mem::replace(&mut code_start, (!tag.closes).then_some(plain.len()));
            plain.truncate(start.filter(|_| tag.closes).unwrap_or(plain.len()));
        }
        plain.extend([tag.gap(), rest]);
    }
    plain
}

struct Tag<'a> {
    name: &'a str,
    closes: bool,
}

impl<'a> Tag<'a> {
    /// Reads what stands between `<` and `>`. It is `None` for what only looks like a tag, as in `a<b and c>d` or
    /// `<sigh>`.
    fn read(inside: &'a str) -> Option<Self> {
        if ["!--", "!DOCTYPE", "!doctype", "?xml"].iter().any(|start| inside.starts_with(start)) {
            return Some(Self { name: "", closes: false });
        }
        let (body, closes) = inside.strip_prefix('/').map_or((inside, false), |body| (body, true));
        let (body, is_empty) = body.trim_end().strip_suffix('/').map_or((body, false), |body| (body, true));
        let (name, attributes) = body.split_once(char::is_whitespace).unwrap_or((body, ""));
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b':' | b'-' | b'_'));
        let tag = Self { name, closes };
        let is_markup = match attributes.split_whitespace().next() {
            None => closes || is_empty || tag.is_among(BLOCKS) || tag.is_among(INLINE),
            Some(first) => first.find('=').is_some_and(|at| at > 0) || attributes.contains("=\""),
        };
        (is_name && is_markup).then_some(tag)
    }

    fn is_among(&self, names: &str) -> bool {
        names.split_ascii_whitespace().any(|name| name.eq_ignore_ascii_case(self.name))
    }

    /// The white space that replaces the tag.
    fn gap(&self) -> &'static str {
        match self {
            _ if self.is_among(BLOCKS) => "\n\n",
            _ if self.is_among(INLINE) => "",
            _ => " ",
        }
    }
}
