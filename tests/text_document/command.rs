//! `edit` from text to text, and the remark where comments do not reach the output.

use std::fs;
use std::io::Read;

use crate::support::{Run, tfreflect};

const CONFIG: &str = "\
# Version 7 is for rollbacks.
model_config_list {
  config {
    name: 'a'  # live
    model_version_policy { specific { versions: 7 versions: 8 } }
  }
  # config { name: 'b' }
}";

/// Runs `line` on a file of `contents`, which is `IN`. Gives what is then in `IN`, or else in the file `OUT...`.
fn run_on(contents: &[u8], line: &str) -> (Run, Vec<u8>) {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name: &str| scratch.path().join(name).to_str().unwrap().to_owned();
    fs::write(path("IN"), contents).unwrap();
    let is_file = |word: &str| word == "IN" || word.starts_with("OUT");
    let words: Vec<String> = line.split(' ').map(|word| if is_file(word) { path(word) } else { word.into() }).collect();
    let run = tfreflect(&words.iter().map(String::as_str).collect::<Vec<_>>(), b"");
    assert_eq!(run.status, 0, "{}", run.stderr);
    (run, fs::read(path(line.split(' ').rfind(|word| is_file(word)).unwrap())).unwrap())
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn one_set_changes_one_value_wherever_the_text_goes() {
    let after = CONFIG.replace("versions: 8", "versions: 9");
    let edit = "edit IN --set ..versions[1]=9";
    let (run, file) = run_on(CONFIG.as_bytes(), &format!("{edit} -i"));
    assert_eq!((&run.stderr[..], file), ("tfreflect: 1 change\n", after.clone().into_bytes()));
    assert_eq!(run_on(CONFIG.as_bytes(), edit).0.text(), after);
    assert_eq!(run_on(&utf16(CONFIG), &format!("{edit} -o OUT.pbtxt")).1, utf16(&after));
    assert_eq!(run_on(CONFIG.replace('\n', "\r").as_bytes(), edit).0.text(), after.replace('\n', "\r"));
    let declared = "\u{feff}# proto-message: tensorflow.NodeDef\rname: 'a'\r";
    assert_eq!(run_on(declared.as_bytes(), "edit IN --set op='b'").0.text(), format!("{declared}op: 'b'\r"));

    let zipped = run_on(CONFIG.as_bytes(), &format!("{edit} -o OUT.pbtxt.gz")).1;
    let mut unzipped = String::new();
    flate2::read::GzDecoder::new(&run_on(&zipped, "edit -i IN --set ..versions[1]=8").1[..])
        .read_to_string(&mut unzipped)
        .unwrap();
    assert_eq!(unzipped, CONFIG);
}

#[test]
fn steps_of_every_kind_run_in_order() {
    let line = "edit IN --clear ..versions[0] --push ..versions=9 --set ..versions[0]=6 --clear ..name";
    let after = CONFIG.replace("7 versions: 8", "6 versions: 9").replace("    name: 'a'  # live\n", "");
    assert_eq!(run_on(CONFIG.as_bytes(), line).0.text(), after);
}

#[test]
fn records_keep_their_text_and_what_precedes_them() {
    let before = "# Header.\r\n# record 0\r\nname: 'a' op: 'x'\r\n\r\n# record 7\r\n# record 8\r\nop: 'y'  # why";
    let after = before.replace("op: 'y'", "name: 'b'\r\nop: 'y'");
    let line = "edit -i IN --type NodeDef --where op=='y' --set name='b'";
    assert_eq!(run_on(format!("\u{feff}{before}").as_bytes(), line).1, format!("\u{feff}{after}").into_bytes());
    assert_eq!(run_on(&utf16(before), line).1, utf16(&after));
}

#[test]
fn a_remark_comes_exactly_when_comments_are_dropped() {
    let stream = "# record 0\nname: '#'\n# record 1\nname: <<END\n# a heading\nEND\n";
    for (contents, line, is_dropped) in [
        (CONFIG, "cat IN -o OUT.pbtxt", true),
        (CONFIG, "cat IN -o OUT.json", true),
        (CONFIG, "cat IN", false),
        (CONFIG, "edit IN --clear ..name -o OUT.pb", true),
        (CONFIG, "edit IN --clear ..name --single-line", true),
        (CONFIG, "edit IN IN --clear ..name", true),
        (stream, "cat IN --type NodeDef -o OUT.pbtxt", false),
        (stream, "edit IN --type NodeDef --clear name --json", false),
        (&format!("# Header.\n{stream}"), "cat IN --type NodeDef -o OUT.pbtxt", true),
        (&format!("{stream}# Footer."), "cat IN --type NodeDef -o OUT.tfrecord", true),
    ] {
        assert_eq!(run_on(contents.as_bytes(), line).0.stderr.contains("comments"), is_dropped, "{line} on {contents}");
    }
}

#[test]
fn a_pipe_keeps_its_text_unless_that_is_one_line_with_no_comment() {
    for (before, after) in [
        ("op: 'x' name: 'a'\n", "name: \"b\"\nop: \"x\"\n"),
        ("op: 'x' name: 'a' # why\n", "op: 'x' name: 'b' # why\n"),
        ("op: 'x'\nname: 'a'\n", "op: 'x'\nname: 'b'\n"),
    ] {
        let args = ["edit", "-", "--type", "NodeDef", "--set", "name='b'"];
        assert_eq!(tfreflect(&args, before.as_bytes()).text(), after);
    }
    assert_eq!(run_on(b"op: 'x' name: 'a'", "edit IN --type NodeDef --set name='b'").0.text(), "op: 'x' name: 'b'");
}

#[test]
fn clearing_a_written_default_is_a_change() {
    let (run, file) = run_on(b"name: 'a'\nop: ''  # none\n", "edit -i IN --type NodeDef --clear op");
    assert_eq!((&run.stderr[..], &file[..]), ("tfreflect: 1 change\n", &b"name: 'a'\n"[..]));
}

#[test]
fn a_script_that_suits_a_namesake_says_so() {
    let args = ["edit", "-", "--type", "BatchingParameters", "--set", "max_batch_size.value=3"];
    let run = tfreflect(&args, b"max_batch_size { value: 1 }");
    assert!(run.status == 2 && run.stderr.contains("--type tensorflow.serving.BatchingParameters"), "{}", run.stderr);
}
