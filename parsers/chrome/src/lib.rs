//! Chrome's trace event JSON, which Perfetto opens.
//!
//! A group of lanes is a process and a lane is a thread. Spans are pairs of begin and end events, whose order keeps
//! their nesting even where times are equal. Times are microseconds with three decimals, so none is rounded.

use std::io::{BufWriter, Result, Write};

use raceway_core::{LaneId, Nanos};
use raceway_writing::{Cut, Output, Writer, marker_kind_id};
use serde_json::{Value, json};

pub const WRITER: Writer =
    Writer { id: "chrome", meaning: "a file of Chrome trace JSON, for Perfetto", output: Output::TraceFile(write) };

const BUFFER_LEN: usize = 1 << 18;

struct Events<'a> {
    out: BufWriter<&'a mut dyn Write>,
    cut: &'a Cut<'a>,
    /// By lane: the fields that name its process and thread.
    threads: Vec<String>,
    /// The same for what belongs to no lane.
    whole_run: String,
}

fn write(cut: &Cut, out: &mut dyn Write) -> Result<()> {
    // Viewers take 0 for the kernel, and a thread with the number of a process for its main thread.
    let run_id = cut.run.lanes.len() + 1;
    let mut events = Events {
        out: BufWriter::with_capacity(BUFFER_LEN, out),
        cut,
        threads: vec![String::new(); cut.run.lanes.len()],
        whole_run: format!(r#""pid":{run_id},"tid":{run_id}"#),
    };
    let name = cut.run.path.file_name().unwrap_or_default().to_string_lossy();
    let first = json!({"ph": "M", "name": "process_name", "pid": run_id, "args": {"name": name}});
    write!(events.out, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{first}")?;
    events.name_lanes(run_id)?;
    events.spans()?;
    events.messages()?;
    events.counters()?;
    events.markers()?;
    events.out.write_all(b"\n]}\n")?;
    events.out.flush()
}

impl Events<'_> {
    fn name_lanes(&mut self, run_id: usize) -> Result<()> {
        let run = self.cut.run;
        let mut describe = |what: &str, ids: &str, name: &str, order: usize| {
            write!(self.out, ",\n{{\"ph\":\"M\",\"name\":\"{what}_name\",{ids},\"args\":{}}}", json!({"name": name}))?;
            write!(
                self.out,
                ",\n{{\"ph\":\"M\",\"name\":\"{what}_sort_index\",{ids},\"args\":{{\"sort_index\":{order}}}}}"
            )
        };
        for (order, process) in (1..).zip(self.cut.processes()) {
            let process_id = process.group.map_or(run_id, |_| run_id + order);
            if let Some(group) = process.group {
                describe("process", &format!(r#""pid":{process_id}"#), &run.group(group).name, order)?;
            }
            for lane in process.lanes {
                self.threads[lane.index()] = format!(r#""pid":{process_id},"tid":{}"#, lane.0 + 1);
                describe("thread", &self.threads[lane.index()], &run.lane(lane).name, lane.index())?;
            }
        }
        Ok(())
    }

    fn spans(&mut self) -> Result<()> {
        let cut = self.cut;
        let routines = cut.layer().routines.iter();
        let begins: Vec<_> = routines
            .map(|routine| format!(r#""ph":"B","cat":"{}","name":{}"#, routine.class.id(), json!(routine.name)))
            .collect();
        cut.expect_spans(&cut.lanes);
        for lane in cut.lanes.iter() {
            cut.trace_steps(lane, |step| {
                self.event(
                    Some(lane),
                    step.time,
                    if step.enters { &begins[step.routine.index()] } else { r#""ph":"E""# },
                )
            })?;
            // Spans can cross such a stretch, so it has a track of its own.
            for range in cut.run.lane(lane).unrecorded_in(cut.range()) {
                let name = json!(format!("Not recorded: {}", cut.run.lane(lane).name));
                for (phase, time) in [("b", range.start), ("e", range.end)] {
                    let fields = format!(r#""ph":"{phase}","cat":"unknown","name":{name},"id":{}"#, lane.0 + 1);
                    self.event(Some(lane), cut.shown(time), &fields)?;
                }
            }
        }
        Ok(())
    }

    /// Each is an arrow between the spans around its ends.
    fn messages(&mut self) -> Result<()> {
        let cut = self.cut;
        for (id, message) in (1u64..).zip(cut.whole_messages()) {
            let both = format!(r#""cat":"message","name":"Message","id":{id}"#);
            let start = format!(r#""ph":"s",{both},"args":{{"bytes":{}}}"#, message.bytes);
            self.event(Some(message.from), cut.shown(message.sent), &start)?;
            self.event(Some(message.to), cut.shown(message.received), &format!(r#""ph":"f","bp":"e",{both}"#))?;
        }
        Ok(())
    }

    /// Viewers keep counters by process, so a lane's has the lane's name in its own.
    fn counters(&mut self) -> Result<()> {
        let cut = self.cut;
        for (counter, points) in cut.counters() {
            let lane = counter.lane.map(|lane| format!(" ({})", cut.run.lane(lane).name));
            let name = json!(format!("{}{}", counter.name, lane.unwrap_or_default()));
            let unit = json!(if counter.unit.is_empty() { "value" } else { &counter.unit });
            for &(time, value) in points.iter().filter(|(_, value)| value.is_finite()) {
                let fields = format!(r#""ph":"C","name":{name},"args":{{{unit}:{}}}"#, Value::from(value));
                self.event(counter.lane, cut.shown(time), &fields)?;
            }
        }
        Ok(())
    }

    fn markers(&mut self) -> Result<()> {
        let cut = self.cut;
        cut.markers().try_for_each(|marker| {
            let (scope, kind) = (if marker.lane.is_some() { "t" } else { "g" }, marker_kind_id(marker.kind));
            let fields = format!(r#""ph":"i","s":"{scope}","cat":"{kind}","name":{}"#, json!(marker.text));
            self.event(marker.lane, cut.shown(marker.time), &fields)
        })
    }

    /// `time` is not negative.
    #[inline]
    fn event(&mut self, lane: Option<LaneId>, time: Nanos, fields: &str) -> Result<()> {
        let ids = lane.map_or(&self.whole_run, |lane| &self.threads[lane.index()]);
        let (mut digits, nanos) = (itoa::Buffer::new(), time % 1000);
        let [tenths, hundredths, thousandths] =
            [nanos / 100, nanos / 10 % 10, nanos % 10].map(|digit| b'0' + digit as u8);
        self.out.write_all(b",\n{\"ts\":")?;
        self.out.write_all(digits.format(time / 1000).as_bytes())?;
        self.out.write_all(&[b'.', tenths, hundredths, thousandths, b','])?;
        self.out.write_all(ids.as_bytes())?;
        self.out.write_all(b",")?;
        self.out.write_all(fields.as_bytes())?;
        self.out.write_all(b"}")
    }
}
