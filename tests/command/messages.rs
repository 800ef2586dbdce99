//! Mistakes get a message that says what to try.

use super::{run, run_in, says, scratch};

#[test]
fn each_says_what_to_try() {
    for (line, words) in [
        ("get f/models/frozen.pb node[0].name", "the path comes first"),
        ("edit f/models/frozen.pb --set node[0].name=foo", "--set: line 1, column 1, at node[0].name: "),
        ("edit f/models/frozen.pb --clear nod", "--clear: line 1"),
        ("cat f/input/train@2 --where labl==1", "--where: line 1"),
        ("diff f/models/frozen.pb f/models/frozen.pb --ignore node[", "--ignore: line 1"),
        ("records rescue f/events", "this is a folder"),
        ("records count f/tensor/training", "`tfreflect tensors`"),
        ("model ops f/models/frozen.pb --tags serve", "leave out --tags"),
        ("schema export Example", "no format is given"),
        ("cat f/input/train", "train@*"),
        ("signatures f/models/tiny", "model signatures"),
        ("count f/input/train@2", "records count"),
        ("schema list --schema f/arrow/sales.parquet", "--arrow-schema"),
    ] {
        says(run(line), 2, words);
    }
}

#[test]
fn any_folder_is_identified() {
    assert_eq!(
        run_in(&scratch(), "identify f/events").text(),
        "tests/fixtures/events: folder, neither a SavedModel nor a checkpoint\n"
    );
}

#[test]
fn only_cat_offers_tables_and_only_paths_complete_as_files() {
    assert!(run("cat --help").text().contains("parquet") && !run("get --help").text().contains("parquet"));
    let zsh = run("completions zsh");
    assert!(zsh.text().contains(":FILE:_files") && !zsh.text().contains(":TYPE:_default"));
}
