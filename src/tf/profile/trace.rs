//! A profile as JSON in Chrome's trace event format.

use std::io::Write;

use foldhash::HashMap;

use super::plane::Plane;
use super::read::{Profile, Visit};
use super::span::{Span, StatValue, stat_name};
use crate::error::Result;
use crate::json::{Escapes, push_json_string};
use crate::remark::Remarks;

/// How much JSON is gathered for one write.
const CHUNK: usize = 256 << 10;
/// A viewer reads numbers as doubles, which hold every integer up to this.
const EXACT_IN_DOUBLE: u128 = 1 << 53;

/// What [`Profile::write_trace`] wrote.
#[derive(Clone, Debug, Default)]
pub struct Traced {
    planes: u64,
    events: u64,
    remarks: Remarks,
}

impl Traced {
    /// The number of planes.
    pub fn planes(&self) -> u64 {
        self.planes
    }

    /// The number of events, instants included.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// The profiler's own errors and warnings.
    pub fn remarks(&self) -> &Remarks {
        &self.remarks
    }
}

impl Profile {
    /// Writes the JSON that Perfetto and `chrome://tracing` open, with every event. `out` needs no buffer of its own.
    ///
    /// A plane is a process and a line is a thread. An event with a duration is a complete (`X`) event, any other an
    /// instant (`i`), and its stats are its `args`. Times are exact to the picosecond.
    ///
    /// # Errors
    ///
    /// As [`Profile::read`], and `ErrorKind::Io` if writing fails. What was written is then no whole JSON.
    pub fn write_trace(&self, mut out: impl Write) -> Result<Traced> {
        let mut writer = TraceWriter::default();
        writer.push(r#"{"displayTimeUnit":"ns","traceEvents":["#);
        let remarks = self.walk(|visit| {
            match visit {
                Visit::Plane(plane) => writer.begin_plane(plane),
                Visit::Span(span) => writer.span(span),
                Visit::PlaneEnd(_) | Visit::Space(_) => {}
            }
            if writer.json.len() >= CHUNK {
                out.write_all(&writer.json)?;
                writer.json.clear();
            }
            Ok(())
        })?;
        writer.push("\n]}\n");
        out.write_all(&writer.json)?;
        Ok(Traced { planes: writer.planes, events: writer.events, remarks })
    }
}

#[derive(Default)]
struct TraceWriter {
    json: Vec<u8>,
    /// Also the id of the current process. A profile's own ids repeat, between the host and the first device.
    planes: u64,
    threads: u64,
    events: u64,
    /// For each line of the current plane, its `pid` and `tid` as JSON.
    places: Vec<String>,
}

impl TraceWriter {
    fn begin_plane(&mut self, plane: &Plane) {
        if self.planes > 0 {
            self.push(",");
        }
        self.planes += 1;
        let process = format!(r#""pid":{}"#, self.planes);
        self.name_and_rank("process", &process, &plane.name, self.planes);
        let stats: Vec<_> = plane.own_stats().collect();
        if !stats.is_empty() {
            self.push(&format!(",\n{{\"ph\":\"M\",{process},\"name\":\"process_stats\",\"args\":{{"));
            self.stats(plane, &stats);
            self.push("}}");
        }
        self.places.clear();
        let mut rows: HashMap<i64, String> = HashMap::default();
        for line in &plane.lines {
            let place = rows.entry(line.display_id).or_insert_with(|| {
                self.threads += 1;
                let place = format!(r#"{process},"tid":{}"#, self.threads);
                self.push(",");
                self.name_and_rank("thread", &place, &line.name, self.threads);
                place
            });
            self.places.push(place.clone());
        }
    }

    fn name_and_rank(&mut self, what: &str, place: &str, name: &str, rank: u64) {
        self.push(&format!("\n{{\"ph\":\"M\",{place},\"name\":\"{what}_name\",\"args\":{{\"name\":"));
        self.text(name);
        self.push(&format!("}}}},\n{{\"ph\":\"M\",{place},\"name\":\"{what}_sort_index\","));
        self.push(&format!(r#""args":{{"sort_index":{rank}}}}}"#));
    }

    fn span(&mut self, span: Span<'_>) {
        self.events += 1;
        let is_instant = span.duration_ps() == 0;
        self.push(if is_instant { ",\n{\"ph\":\"i\",\"s\":\"t\"," } else { ",\n{\"ph\":\"X\"," });
        self.json.extend_from_slice(self.places[span.line].as_bytes());
        self.push(r#","ts":"#);
        self.microseconds(span.start_ps());
        if !is_instant {
            self.push(r#","dur":"#);
            self.microseconds(span.duration_ps().into());
        }
        let name = span.name();
        self.push(r#","name":"#);
        self.text(span.display_name().unwrap_or(&name));

        let stats: smallvec::SmallVec<[_; 16]> = span.plane.event_stats(span.kind, span.event).collect();
        let long_name = span.display_name().filter(|&shown| shown != name).map(|_| &name);
        if long_name.is_some() || span.occurrences().is_some() || !stats.is_empty() {
            self.push(r#","args":{"#);
            let is_taken = |key: &str| stats.iter().any(|&(id, _)| span.plane.stat_name(id) == Some(key));
            let free = |key, other| if is_taken(key) { other } else { key };
            if let Some(name) = long_name {
                self.member(free("long_name", "event.long_name"), StatValue::Text(name));
            }
            if let Some(count) = span.occurrences() {
                self.member(free("num_occurrences", "event.num_occurrences"), StatValue::Integer(count.into()));
            }
            self.stats(span.plane, &stats);
            self.push("}");
        }
        self.push("}");
    }

    /// Of two with one id, the later counts.
    fn stats(&mut self, plane: &Plane, stats: &[(i64, StatValue<'_>)]) {
        const FEW: usize = 32;
        let places = stats.iter().enumerate().map(|(at, stat)| (stat.0, at));
        let last_places: Option<HashMap<i64, usize>> = (stats.len() > FEW).then(|| places.collect());
        for (at, &(id, value)) in stats.iter().enumerate() {
            let is_last = match &last_places {
                Some(last_places) => last_places.get(&id) == Some(&at),
                None => stats[at + 1..].iter().all(|later| later.0 != id),
            };
            if is_last {
                self.member(&stat_name(plane, id), value);
            }
        }
    }

    fn member(&mut self, name: &str, value: StatValue<'_>) {
        if self.json.last() != Some(&b'{') {
            self.push(",");
        }
        self.text(name);
        self.push(":");
        match value {
            StatValue::Text(text) => self.text(text),
            StatValue::Integer(number) if number.unsigned_abs() <= EXACT_IN_DOUBLE => {
                self.push(itoa::Buffer::new().format(number as i64));
            }
            StatValue::Integer(number) => self.text(itoa::Buffer::new().format(number)),
            StatValue::Float(number) if number.is_finite() => self.push(zmij::Buffer::new().format(number)),
            StatValue::Float(number) => self.text(zmij::Buffer::new().format(number)),
            StatValue::Opaque(size) => self.text(&format!("<{size} opaque bytes>")),
        }
    }

    /// In decimal, since a double would round a time since 1970 to a quarter of a microsecond.
    fn microseconds(&mut self, picoseconds: i128) {
        const PLACES: usize = 6;
        if picoseconds < 0 {
            self.push("-");
        }
        let mut buffer = itoa::Buffer::new();
        let size = picoseconds.unsigned_abs();
        let digits = match u64::try_from(size) {
            Ok(small) => buffer.format(small),
            Err(_) => buffer.format(size),
        };
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(PLACES));
        self.push(if whole.is_empty() { "0" } else { whole });
        let significant = fraction.trim_end_matches('0');
        if !significant.is_empty() {
            self.push(&".000000"[..1 + PLACES - fraction.len()]);
            self.push(significant);
        }
    }

    #[inline]
    fn text(&mut self, text: &str) {
        push_json_string(&mut self.json, text.as_bytes(), Escapes::Short);
    }

    #[inline]
    fn push(&mut self, json: &str) {
        self.json.extend_from_slice(json.as_bytes());
    }
}
