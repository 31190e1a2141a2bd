//! A profile in Chrome's trace event format, which Perfetto opens.

use std::ops::Range;
use std::time::Duration;

use serde_json::{Value, json};

use super::Profile;
use crate::cases::spelled;

const TRACKS: [&str; 3] = ["device", "host", "host waits"];

impl Profile {
    /// The profiled steps as a Chrome trace: the stages follow each other, each with tracks for the device's
    /// kernels, for the phases that the host records, and for its waits.
    pub fn trace(&self) -> Value {
        let mut events = Vec::new();
        let mut origin = Duration::ZERO;
        for (pid, stage) in (1..).zip(&self.stages) {
            let title =
                |kind, tid, name| json!({ "ph": "M", "name": kind, "pid": pid, "tid": tid, "args": { "name": name } });
            events.push(title("process_name", 1, stage.stage.as_str()));
            events.extend((1..).zip(TRACKS).map(|(tid, track)| title("thread_name", tid, track)));

            let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
            let slice = |tid: u32, name: &str, Range { start, end }: Range<Duration>, args: Value| {
                let ts = micros(origin + start);
                let dur = micros(end.saturating_sub(start));
                json!({ "ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args })
            };
            let timings = &stage.timings;
            // A GPU may overlap two passes, but the slices of one track must not.
            let next_starts = timings.kernels.iter().skip(1).map(|next| next.start).chain([timings.wall]);
            events.extend(timings.kernels.iter().zip(next_starts).map(|(call, next)| {
                let shape = spelled(&call.shape);
                let end = next.min(call.start + call.duration);
                let args = json!({ "phase": call.phase, "shape": shape, "flops": call.flops, "bytes": call.bytes });
                slice(1, &call.name, call.start..end, args)
            }));
            let ends = timings.phases.iter().skip(1).map(|&(_, start)| start).chain([timings.wall]);
            let phases = timings.phases.iter().zip(ends);
            events.extend(phases.map(|(&(phase, start), end)| slice(2, &phase.to_string(), start..end, json!({}))));
            events.extend(timings.waits.iter().map(|wait| slice(3, "wait", wait.clone(), json!({}))));
            origin += timings.wall;
        }
        json!({ "traceEvents": events, "displayTimeUnit": "ms" })
    }
}
