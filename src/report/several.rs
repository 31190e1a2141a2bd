//! The predictions for several targets, side by side in one table.

use serde_json::Value;

/// Where the tables of single targets have the columns that a row of several targets has only once.
pub(crate) struct SideBySide {
    header: Vec<String>,
    /// For each target, the position of its `status`.
    statuses: Vec<usize>,
    has_cautions: bool,
}

impl SideBySide {
    /// Takes each target's name, and the header of its own table.
    pub fn new<'a>(targets: impl Iterator<Item = (&'a str, Vec<String>)>, has_cautions: bool) -> Self {
        let (mut header, mut statuses) = (vec!["id".to_owned()], Vec::new());
        for (target, own) in targets {
            statuses.extend(own.iter().position(|name| name == "status"));
            let own = own[1..own.len() - usize::from(has_cautions)].iter().filter(|name| *name != "status");
            header.extend(own.map(|name| format!("{target}_{name}")));
        }
        header.extend(["status".into()].into_iter().chain(has_cautions.then(|| "caution".into())));
        Self { header, statuses, has_cautions }
    }

    pub fn header(&self) -> Vec<String> {
        self.header.clone()
    }

    /// Joins each target's row for one example. Its status is the gravest, and its caution the first that says anything.
    pub fn row(&self, rows: Vec<Vec<Value>>) -> Vec<Value> {
        let (mut joined, mut status, mut caution) = (Vec::new(), Value::from("ok"), Value::from(""));
        for (mut row, &position) in rows.into_iter().zip(&self.statuses) {
            let own = row.remove(position);
            status = if status == "ok" || (status == "unfamiliar" && own != "ok") { own } else { status };
            if let Some(own) = row.pop_if(|_| self.has_cautions).filter(|_| caution == "") {
                caution = own;
            }
            joined.extend(row.into_iter().skip(usize::from(!joined.is_empty())));
        }
        joined.extend([status].into_iter().chain(self.has_cautions.then_some(caution)));
        joined
    }
}
