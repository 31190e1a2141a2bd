//! What the threads of the labeling page share.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::companion::Companion;
use super::ledger::{Edit, Given, Ledger};
use super::store::Store;
use crate::data::{Listing, Progress};
use crate::notices::{failure, note};
use crate::recipes::live::{LiveFeatures, LiveModel, Standing};
use crate::recipes::random_order;
use crate::run::{DeviceChoice, Job, REPORT, Run};
use crate::{Key, Result};

/// How long a list waits for the fit that orders it.
const FIT_PATIENCE: Duration = Duration::from_secs(3);

pub(super) const PREDICTIONS: &str = "predictions.csv";

pub struct Settings {
    pub job: Job,
    pub device: DeviceChoice,
    /// The label file.
    pub output: PathBuf,
    /// The first run's folder. Later ones get a number.
    pub run: PathBuf,
    /// Classes to begin with, each with its description, which may be empty.
    pub classes: Vec<(String, String)>,
    /// Gives the warnings that the front end has logged so far.
    pub warnings: fn() -> Vec<String>,
}

pub struct Session {
    pub(super) settings: Settings,
    /// A hash of the examples. It tells a page that is still open from an earlier start whether they are the same.
    pub id: String,
    pub(super) listing: Listing,
    /// The examples that can be labeled, in a random order that depends only on their ids and the seed.
    pub(super) order: Vec<usize>,
    pub(super) groups: BTreeMap<usize, u32>,
    /// How many of the live model's features each column of a table gives.
    pub(super) column_widths: OnceLock<Vec<usize>>,
    unnameable: Vec<usize>,
    /// The warnings about the data and the label file. The page shows them, since someone who works in the browser may
    /// never look at the terminal.
    pub(super) warnings_at_start: Vec<String>,
    state: Mutex<State>,
    changed: Condvar,
}

pub(super) struct State {
    pub ledger: Ledger,
    pub store: Store,
    /// Counts the changes that call for a new fit.
    pub revision: u64,
    pub features: Option<Arc<LiveFeatures>>,
    /// `None` once all features are there.
    pub preparing: Option<Step>,
    /// Why there is no live model, or only an old one.
    pub trouble: Option<String>,
    /// Why the label file cannot be read since another program changed it. Nothing is saved until it can.
    pub file_problem: Option<String>,
    pub unreadable: BTreeSet<usize>,
    pub fit: Arc<Fit>,
    /// The example that each tab shows, and since when.
    pub shown: HashMap<String, (usize, Instant)>,
    /// The examples that were offered as random picks.
    pub random: HashSet<usize>,
    pub training: Training,
    pub is_stopping: bool,
}

/// The live model fitted to one revision of the labels, with its picks and its score.
#[derive(Default)]
pub(super) struct Fit {
    pub revision: u64,
    pub model: Option<LiveModel>,
    /// The classes at that revision.
    pub classes: Vec<String>,
    pub picks: Vec<usize>,
    pub standing: Option<Standing>,
}

/// How far some long work has come.
#[derive(Clone, Serialize)]
pub struct Step {
    stage: String,
    done: usize,
    total: usize,
}

impl Step {
    pub(super) fn new(stage: &str, done: usize, total: usize) -> Self {
        Self { stage: stage.into(), done, total }
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Training {
    /// The progress of training, from the request until it ends.
    pub step: Option<Step>,
    pub error: Option<String>,
    /// The latest run's folder, the labels that it had, and its score.
    pub run: Option<String>,
    pub labels: usize,
    pub held_out: Option<crate::metrics::HeldOut>,
    pub has_report: bool,
    pub has_predictions: bool,
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Training {
    /// What the page shows of a finished run, if that is still there.
    pub(super) fn of_run(folder: &Path) -> Option<Self> {
        let run = crate::notices::collect(|| Run::open(folder)).0.ok()?.pop()?;
        let shown = std::env::current_dir().ok().and_then(|here| folder.strip_prefix(here).ok()).unwrap_or(folder);
        Some(Self {
            run: Some(shown.display().to_string()),
            labels: Run::result_in(folder).ok()?["labeled"].as_u64()? as usize,
            held_out: run.held_out(),
            has_report: folder.join(REPORT).exists(),
            has_predictions: folder.join(PREDICTIONS).exists(),
            folder: folder.into(),
            ..Self::default()
        })
    }
}

impl Session {
    /// Reads the data and the labels. It does nothing slow, so the page can open before there are any features.
    pub fn open(settings: Settings, companion: Companion, progress: Progress) -> Result<Self> {
        let listing = settings.job.listing(&settings.output, progress)?;
        let training = companion.notes.run.as_deref().and_then(Training::of_run).unwrap_or_default();
        let (store, mut ledger) = Store::open(&settings.output, companion, &listing.data, &settings.job)?;
        for (class, _) in &settings.classes {
            if !ledger.classes.is_retired(class) {
                ledger.find_or_add_class(class, None)?;
            }
        }
        let data = &listing.data;
        let labeled = ledger.labels().count();
        note!("labeled_examples", format!("{labeled} of {} examples have a label", data.examples.len()));
        let unnameable = data.origin.unnameable();
        let order = random_order(data, settings.job.options.seed);
        let groups = store.group_numbers(data);
        let state = State {
            ledger,
            store,
            revision: 0,
            features: None,
            preparing: Some(Step::new("reading", 0, 0)),
            trouble: None,
            file_problem: None,
            unreadable: BTreeSet::new(),
            fit: Arc::default(),
            shown: HashMap::new(),
            random: HashSet::new(),
            training,
            is_stopping: false,
        };
        let warnings_at_start = (settings.warnings)();
        let ids = data.origin.ids.iter().flatten().map(String::as_str);
        let of_examples = ids.fold(Key(listing.fingerprint(usize::MAX)), |key, id| key.named(id));
        let id = format!("{:016x}", of_examples.named(&settings.output.to_string_lossy()).0);
        Ok(Self {
            settings,
            id,
            listing,
            order,
            groups,
            column_widths: OnceLock::new(),
            unnameable,
            warnings_at_start,
            state: state.into(),
            changed: Condvar::new(),
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state, and wakes the threads that wait for a change.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.changed.notify_all();
        result
    }

    /// `None` if the session stops first.
    pub(super) fn wait_until(&self, holds: impl Fn(&State) -> bool) -> Option<MutexGuard<'_, State>> {
        let state = self.changed.wait_while(self.state(), |state| !state.is_stopping && !holds(state));
        Some(state.unwrap_or_else(PoisonError::into_inner)).filter(|state| !state.is_stopping)
    }

    /// The state once the live model has caught up, or after `FIT_PATIENCE`. Lists wait for it, since the model decides
    /// their order.
    pub(super) fn state_when_fitted(&self) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.state(), FIT_PATIENCE, |state| state.is_fitting());
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    pub(super) fn given(&self) -> Given<'_> {
        Given { data: &self.listing.data, unnameable: &self.unnameable }
    }

    /// Takes in what another program has written to the label file.
    pub(super) fn read_changes(&self, state: &mut State) -> Result<()> {
        let changed = state.store.read_changes(&state.ledger, &self.listing.data);
        state.file_problem = changed.as_ref().err().map(ToString::to_string);
        if let Some(ledger) = changed? {
            let file = self.settings.output.display();
            note!("label_file_edited", format!("{file} has been edited, and is read again"));
            state.ledger = ledger;
            state.revision += 1;
        }
        Ok(())
    }

    /// The edit counts only once it is on the disk, so what any tab sees has been saved.
    pub(super) fn save(&self, state: &mut State, edit: Edit) -> Result<Vec<usize>> {
        self.read_changes(state)?;
        let mut ledger = state.ledger.clone();
        let changed = ledger.apply(edit, &self.given())?;
        let saved = state.store.save(&ledger, &self.given());
        saved.inspect_err(|error| failure!("label_not_saved", error))?;
        state.ledger = ledger;
        state.revision += 1;
        Ok(changed)
    }

    pub fn training(&self) -> Training {
        self.state().training.clone()
    }

    pub fn count_labels(&self) -> usize {
        self.state().ledger.labels().count()
    }
}

impl State {
    pub fn is_fitting(&self) -> bool {
        self.features.is_some() && self.fit.revision != self.revision
    }

    /// Whether an example waits for a label, and can be read.
    pub fn is_open(&self, example: usize) -> bool {
        self.ledger.is_open(example) && !self.unreadable.contains(&example)
    }
}
