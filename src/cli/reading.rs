//! The flags with which `predict`, `eval` and `embed` read their data.

use crate::data::ReaderOptions;

#[derive(Clone, clap::Args)]
pub(super) struct ReaderFlags {
    /// The column of texts [default: the one that was trained on]
    #[arg(long, value_name = "COLUMN")]
    text: Option<String>,
    /// The column that names each row's recording [default: the one that was trained on]
    #[arg(long, value_name = "COLUMN", hide_short_help = true)]
    series: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The table has no header; for texts, each line is one
    #[arg(long, hide_short_help = true)]
    no_header: bool,
}

impl ReaderFlags {
    /// For reading examples without their labels.
    pub fn options(&self) -> ReaderOptions {
        let Self { text, series, sheet, no_header } = self.clone();
        ReaderOptions { text, series, sheet, no_header, ..Default::default() }
    }
}
