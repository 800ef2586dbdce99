//! What the tests share.
#![allow(dead_code, reason = "some are for tests that need a feature")]

use std::path::{Path, PathBuf};

use tfreflect::{MessageType, Schema};

/// A type of the embedded schema.
pub fn ty(name: &str) -> MessageType {
    Schema::tensorflow().message(name).unwrap()
}

/// A schema compiled from the sources in `tests/protos`.
pub fn compile(file: &str) -> Schema {
    let mut compiler = protox::Compiler::new([in_project("tests/protos")]).unwrap();
    Schema::from_descriptor_set(compiler.include_imports(true).open_file(file).unwrap().encode_file_descriptor_set())
        .unwrap()
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file under `tests/fixtures`.
pub fn fixture(path: &str) -> PathBuf {
    in_project("tests/fixtures").join(path)
}

/// `number` as prost writes it.
pub fn varint(number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encode_length_delimiter(number as usize, &mut bytes).unwrap();
    bytes
}

/// The wire record of a string, a message or a packed run.
pub fn delimited(number: u32, contents: &[u8]) -> Vec<u8> {
    [&varint(u64::from(number) << 3 | 2), &varint(contents.len() as u64), contents].concat()
}

pub fn unhex(digits: &str) -> Vec<u8> {
    let digits: Vec<u8> =
        digits.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_digit(16).unwrap() as u8).collect();
    digits.chunks(2).map(|pair| pair[0] << 4 | pair[1]).collect()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// What one run of the command gave.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Run {
    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn text(&self) -> &str {
        assert_eq!(self.status, 0, "{}", self.stderr);
        std::str::from_utf8(&self.stdout).unwrap()
    }
}

/// Runs the command in the project's folder.
#[cfg(feature = "cli")]
pub fn tfreflect(args: &[&str], stdin: &[u8]) -> Run {
    use std::io::Write;
    use std::process::{Command, Stdio};

    let mut command = Command::new(env!("CARGO_BIN_EXE_tfreflect"));
    command.args(args).current_dir(in_project("")).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The command may well end without reading it all.
        scope.spawn(move || pipe.write_all(stdin).ok());
        child.wait_with_output().unwrap()
    });
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    Run { status: output.status.code().expect("ended by a signal"), stdout: output.stdout, stderr }
}
