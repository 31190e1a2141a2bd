// The page that stands in for the report while its run is being trained.

import { byId } from "./dom.js";
import { onSummary, start } from "./server.js";
import { showStep } from "./status.js";

let wasWaiting = false;

onSummary(({ training: { step, error, has_report } }) => {
  // If the report was there from the start and this page came anyway, its file is gone, and loading again would loop.
  if (has_report && (wasWaiting || step)) return location.reload();
  wasWaiting = step !== null;
  showStep(byId("training-step"), step);
  byId("heading").textContent = step ? "Training" : error ? "Training failed" : "There is no report";
  byId("outcome").textContent = step ? "The report will appear here. You can go on labeling in the other tab." : (error ?? "Train from the labeling page.");
});

await start();
