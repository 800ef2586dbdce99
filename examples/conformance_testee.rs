//! Answers the requests of protobuf's conformance runner on standard input and output.
//!
//! `conformance_testee document|message [SCHEMA]` converts through a `Document` or through a `Message`.
//! The types are those of the given descriptor set or sources, or else TensorFlow's. `.ci/conformance` and the checks against protobuf
//! for Python run it.

use std::error::Error;
use std::io::{self, Read, Write};

use tfreflect::{Document, MessageType, Schema, UnknownValue, View, json, text};

#[derive(Clone, Copy, Default)]
enum Format {
    #[default]
    Binary,
    Json,
    Text,
}

#[derive(Default)]
struct Request {
    message_type: String,
    payload: Vec<u8>,
    from: Format,
    to: Format,
    is_lenient: bool,
    prints_unknown_fields: bool,
}

/// The numbers of `ConformanceResponse`'s fields.
#[derive(Clone, Copy)]
enum Answer {
    ParseError = 1,
    RuntimeError = 2,
    Binary = 3,
    Json = 4,
    SerializeError = 6,
    Text = 8,
}

impl Request {
    /// Goes by the numbers of `ConformanceRequest`'s fields, so that the testee also runs without the suite's files.
    fn parse(fieldless: &MessageType, bytes: Vec<u8>) -> tfreflect::Result<Request> {
        let fields = Document::parse(fieldless, bytes)?;
        let mut request = Request::default();
        for field in fields.view().unknown_fields() {
            match (field.number(), field.value()) {
                (1, UnknownValue::Bytes(bytes)) => (request.from, request.payload) = (Format::Binary, bytes.to_vec()),
                (2, UnknownValue::Bytes(bytes)) => (request.from, request.payload) = (Format::Json, bytes.to_vec()),
                (8, UnknownValue::Bytes(bytes)) => (request.from, request.payload) = (Format::Text, bytes.to_vec()),
                (3, UnknownValue::Varint(2)) => request.to = Format::Json,
                (3, UnknownValue::Varint(4)) => request.to = Format::Text,
                (4, UnknownValue::Bytes(name)) => request.message_type = String::from_utf8_lossy(name).into_owned(),
                (5, UnknownValue::Varint(3)) => request.is_lenient = true,
                (9, UnknownValue::Varint(1)) => request.prints_unknown_fields = true,
                _ => {}
            }
        }
        Ok(request)
    }

    fn read(&self, ty: &MessageType) -> tfreflect::Result<Document> {
        match self.from {
            Format::Binary => Document::parse(ty, self.payload.clone()),
            Format::Json => Ok(json::ParseOptions::new().with_lenient(self.is_lenient).parse(ty, &self.payload)?.0),
            Format::Text => Document::parse_text(ty, &self.payload),
        }
    }

    fn write(&self, view: View<'_>) -> tfreflect::Result<(Answer, Vec<u8>)> {
        let mut out = Vec::new();
        match self.to {
            Format::Binary => Ok((Answer::Binary, view.encode())),
            Format::Json => json::PrintOptions::new().write(view, &mut out).map(|_| (Answer::Json, out)),
            Format::Text => {
                let lost = text::PrintOptions::new().write(view, &mut out)?;
                if !lost.is_empty() && !self.prints_unknown_fields {
                    let known = text::ParseOptions::new().with_lenient(true).parse(&view.message_type(), out)?.0;
                    out = known.to_string().into_bytes();
                }
                Ok((Answer::Text, out))
            }
        }
    }

    fn answer(&self, schema: &Schema, through_message: bool) -> Result<(Answer, Vec<u8>), (Answer, tfreflect::Error)> {
        if self.message_type == "conformance.FailureSet" {
            return Ok((Answer::Binary, Vec::new()));
        }
        let ty = schema.message(&self.message_type).map_err(|error| (Answer::RuntimeError, error))?;
        let document = self.read(&ty).map_err(|error| (Answer::ParseError, error))?;
        let written = if through_message {
            self.write(document.view().to_message().map_err(|error| (Answer::RuntimeError, error))?.view())
        } else {
            self.write(document.view())
        };
        written.map_err(|error| (Answer::SerializeError, error))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (through_message, sources) = match args.split_first() {
        Some((tier, sources)) if tier == "document" || tier == "message" => (tier == "message", sources),
        _ => return Err("usage: conformance_testee document|message [SCHEMA]".into()),
    };
    let schema = if sources.is_empty() { Schema::tensorflow().clone() } else { Schema::from_paths(sources)? };
    let fieldless = Schema::tensorflow().message("google.protobuf.Empty")?;

    let (mut input, mut output, mut length) = (io::stdin().lock(), io::stdout().lock(), [0; 4]);
    while input.read_exact(&mut length).is_ok() {
        let mut request = vec![0; u32::from_le_bytes(length) as usize];
        input.read_exact(&mut request)?;
        let (answer, payload) = Request::parse(&fieldless, request)?
            .answer(&schema, through_message)
            .unwrap_or_else(|(answer, error)| (answer, error.to_string().into_bytes()));
        let mut response = vec![(answer as u8) << 3 | 2];
        prost::encode_length_delimiter(payload.len(), &mut response)?;
        response.extend(payload);
        output.write_all(&[&(response.len() as u32).to_le_bytes(), &response[..]].concat())?;
        output.flush()?;
    }
    Ok(())
}
