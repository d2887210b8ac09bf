//! A recording of spans and plots in the Chrome trace format, which Perfetto opens.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use crate::Plot;

/// A piece of work that one worker did.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// A name from the source code; it is written without escaping.
    pub name: &'static str,
    /// 0 is the thread that steps the simulation.
    pub worker: usize,
    /// When the work began.
    pub start: Instant,
    /// How long the work took.
    pub duration: Duration,
}

/// Everything recorded since the trace began.
#[derive(Debug)]
pub struct Trace {
    origin: Instant,
    spans: Vec<Span>,
    samples: Vec<(Plot, Instant, f64)>,
}

impl Trace {
    /// Begins an empty trace now.
    pub fn begin() -> Self {
        Self { origin: Instant::now(), spans: Vec::new(), samples: Vec::new() }
    }

    /// Records finished spans.
    pub fn add_spans(&mut self, spans: impl IntoIterator<Item = Span>) {
        self.spans.extend(spans);
    }

    /// Records the present value of a plot.
    pub fn add_sample(&mut self, plot: Plot, value: f64) {
        self.samples.push((plot, Instant::now(), value));
    }

    /// Writes the trace as JSON.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        let process = r#"{"name":"process_name","ph":"M","pid":1,"args":{"name":"throng"}}"#;
        write!(out, "{{\"traceEvents\":[\n{process}")?;
        for worker in 0..=self.spans.iter().map(|span| span.worker).max().unwrap_or(0) {
            write!(out, ",\n{{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":{worker},")?;
            write!(out, "\"args\":{{\"name\":\"worker {worker}\"}}}}")?;
        }
        for &Span { name, worker, start, duration } in &self.spans {
            let (start, duration) = (micros(start - self.origin), micros(duration));
            write!(out, ",\n{{\"name\":\"{name}\",\"ph\":\"X\",\"pid\":1,\"tid\":{worker},")?;
            write!(out, "\"ts\":{start:.3},\"dur\":{duration:.3}}}")?;
        }
        for &(plot, time, value) in &self.samples {
            let (name, time) = (plot.name(), micros(time - self.origin));
            write!(out, ",\n{{\"name\":\"{name}\",\"ph\":\"C\",\"pid\":1,")?;
            write!(out, "\"ts\":{time:.3},\"args\":{{\"value\":{value}}}}}")?;
        }
        writeln!(out, "\n]}}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_is_json_with_its_spans_and_samples() {
        let mut trace = Trace::begin();
        let duration = Duration::from_micros(250);
        trace.add_spans([Span { name: "avoid", worker: 1, start: Instant::now(), duration }]);
        trace.add_sample(Plot::Agents, 12.0);
        let mut text = Vec::new();
        trace.write_json(&mut text).unwrap();

        let json: serde_json::Value = serde_json::from_slice(&text).unwrap();
        let events = json["traceEvents"].as_array().unwrap();
        let named = |name: &str| events.iter().find(|event| event["name"] == name).unwrap();
        assert_eq!(named("avoid")["dur"], 250.0);
        assert_eq!(named("avoid")["tid"], 1);
        assert_eq!(named("agents")["args"]["value"], 12);
    }
}
