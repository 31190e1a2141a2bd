// What the server sends and takes. src/labeling/views.rs and ledger.rs are its side of this.

interface Step {
  stage: string;
  done: number;
  /** 0 where it is not known. */
  total: number;
}

interface Score {
  metric: "accuracy" | "micro_f1" | "rmse";
  score: number;
  standard_error: number;
  baseline: number;
}

interface Standing extends Score {
  scored: number;
  /** Numbers of labels, and their scores. */
  curve: [number, number][];
  trend: "rising" | "flat" | "unclear";
}

interface Training {
  step: Step | null;
  error: string | null;
  run: string | null;
  labels: number;
  held_out: Score | null;
  has_report: boolean;
  has_predictions: boolean;
}

type Task = "classification" | "tags" | "regression";

/** Where a class is in the list, and its key. */
interface Seat {
  position: number;
  key: string | null;
}

interface Summary {
  /** It differs once the server has been started on other data. */
  session: string;
  data: string;
  file: string;
  kind: "images" | "texts" | "rows" | "sounds" | "series";
  target: string | null;
  task: Task | null;
  classes: { name: string; count: number; key: string | null; seat: Seat }[];
  examples: number;
  labeled: number;
  skipped: number;
  /** The count of changes, and the one that the model knows. */
  revision: number;
  fitted: number;
  is_fitting: boolean;
  has_model: boolean;
  /** How many examples have features. */
  featured: number;
  preparing: Step | null;
  trouble: string | null;
  /** Why the label file cannot be read, since another program changed it. */
  file_problem: string | null;
  /** How many labels that program has taken out of it. */
  vanished: number;
  unreadable: string[];
  has_decimal_comma: boolean;
  warnings: string[];
  standing: Standing | null;
  training: Training;
  upcoming: number[];
}

type Guess =
  | { label: string; confidence: number }
  | { label: string; confidence: number; tags: string[] }
  | { value: number; lower: number; upper: number };

interface Item {
  example: number;
  id: string;
  label: string | null;
  /** The tags of that label, where the task is tags. */
  tags: string[] | null;
  is_skipped: boolean;
  guess: Guess | null;
  is_suspect: boolean;
  text: string | null;
  cells: [string, string][];
  /** Whether it has more text or cells than were sent. */
  is_cut: boolean;
}

/** Why the model guesses as it does. src/labeling/answers.rs is the server's side of this, and of `Estimates`. */
interface Reasons {
  /** The class whose chance is explained. */
  class: string | null;
  /** Columns and their effects, the largest first. */
  effects: [string, number][];
  similar: Item[];
}

interface Estimates {
  /** Each estimate comes with the ends of its interval. */
  rows: { quantity: string; estimate: [number, number, number] }[];
  are_shares: boolean;
  labels: number;
}

interface Page {
  total: number;
  items: Item[];
  /** The examples that follow. */
  rest: number[];
}

interface Change {
  example: number;
  was: string | null;
  label: string | null;
  picked?: "model" | "confirmed" | "searched" | "skipped";
}

type Edit =
  | { action: "label"; changes: Change[] }
  | { action: "choose_task"; task: Task }
  | { action: "add_class"; name: string; seat?: Seat }
  | { action: "remove_class"; name: string }
  | { action: "settle_vanished"; restore: boolean }
  | { action: "rename_class"; name: string; to: string }
  | { action: "merge_class"; name: string; into: string };

interface Outcome {
  /** The examples whose labels have changed; after `add_class`, the position of that class. */
  changed: number[];
  /** After a merge, the label of each of them before and after it. */
  merged: [string, string][];
  /** The label that the first of them has now. */
  stored: string | null;
  next: Item | null;
  summary: Summary;
}

/** One of the page's views. */
interface View {
  /** Shows it afresh, also after an undo. */
  open(): Promise<void>;
  /** Returns whether it has used the key. */
  onKey(event: KeyboardEvent): boolean;
}
