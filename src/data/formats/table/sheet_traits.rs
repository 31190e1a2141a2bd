//! What calamine does not tell of a sheet: its hidden rows, and whether its formulas were ever computed.

use std::collections::BTreeSet;
use std::io::{BufReader, Cursor};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

#[derive(Default)]
pub struct SheetTraits {
    /// The numbers of the hidden rows, counted from 1.
    pub hidden_rows: BTreeSet<u64>,
    pub has_formulas: bool,
    /// Whether the workbook asks to be recalculated on opening. Libraries set this, as they cannot compute formulas.
    pub awaits_calculation: bool,
}

impl SheetTraits {
    /// Damage is left for calamine to report.
    pub fn of(workbook: &[u8], sheet: &str) -> Self {
        let mut traits = Self::default();
        let mut relation = None;
        let mut part = None;
        let mut row = 0;
        let Ok(archive) = &mut ZipArchive::new(Cursor::new(workbook)) else { return traits };
        for_each_element(archive, "xl/workbook.xml", |name, element| match name {
            "sheet" if attribute(element, "name").as_deref() == Some(sheet) => relation = attribute(element, "id"),
            "calcPr" => traits.awaits_calculation = is_set(element, "fullCalcOnLoad"),
            _ => {}
        });
        for_each_element(archive, "xl/_rels/workbook.xml.rels", |_, element| {
            if attribute(element, "Id") == relation {
                part = attribute(element, "Target");
            }
        });
        let part = format!("xl/{}", part.unwrap_or_default().trim_start_matches('/').trim_start_matches("xl/"));
        for_each_element(archive, &part, |name, element| match name {
            "row" => {
                row = attribute(element, "r").and_then(|number| number.parse().ok()).unwrap_or(row + 1);
                traits.hidden_rows.extend(is_set(element, "hidden").then_some(row));
            }
            "f" => traits.has_formulas = true,
            _ => {}
        });
        traits
    }
}

fn for_each_element(archive: &mut Archive, part: &str, mut visit: impl FnMut(&str, &BytesStart)) {
    let Ok(part) = archive.by_name(part) else { return };
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element) | Event::Empty(element)) => visit(element.local_name().as_ref(), &element),
            Ok(Event::Eof) | Err(_) => return,
            Ok(_) => {}
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let found = element.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name)?;
    Some(quick_xml::escape::unescape(&found.value).ok()?.into())
}

fn is_set(element: &BytesStart, name: &str) -> bool {
    matches!(attribute(element, name).as_deref(), Some("1" | "true"))
}
