use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tfreflect::tf::model::{Model, ModelFolder};
use tfreflect::{Document, ErrorKind, input};

use super::load;
use crate::support::fixture;

/// Each file's bytes, by its path from `root`.
fn contents(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(root).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(contents(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap_or_default());
        }
    }
    files
}

/// A scratch folder with the fixture in it as `model`, and the fixture's message with a change.
fn scratch(name: &str) -> (TempDir, PathBuf, Document) {
    let scratch = tempfile::tempdir().unwrap();
    let model = scratch.path().join("model");
    for (path, bytes) in contents(&fixture("models").join(name)) {
        fs::create_dir_all(model.join(&path).parent().unwrap()).unwrap();
        fs::write(model.join(path), bytes).unwrap();
    }
    let mut message = load(name).view().to_message().unwrap();
    message.set("meta_graphs[0].meta_info_def.meta_graph_version", "edited").unwrap();
    (scratch, model, message.view().to_document().unwrap())
}

#[test]
fn all_but_the_message_and_the_fingerprint_is_kept() {
    for destination in ["new", "empty", "model", "model/../model/", "model/inside"] {
        let (scratch, model, edited) = scratch("tiny");
        fs::create_dir(scratch.path().join("empty")).unwrap();
        let mut expected = contents(&model);
        expected.remove(Path::new("fingerprint.pb")).unwrap();
        expected.insert("saved_model.pb".into(), edited.as_bytes().to_vec());
        let remarks = ModelFolder::at(&model).unwrap().write(&edited, scratch.path().join(destination)).unwrap();
        assert!(contents(&scratch.path().join(destination)) == expected, "{destination}");
        assert!(remarks.iter().any(|remark| remark.text().contains("fingerprint.pb")));
    }
}

#[test]
fn a_message_is_saved_as_a_document_is_written() {
    let (scratch, model, edited) = scratch("tiny");
    let folder = ModelFolder::open(&model).unwrap();
    let mut message = input::open(&model).unwrap().read_message().unwrap();
    message.set("meta_graphs[0].meta_info_def.meta_graph_version", "edited").unwrap();
    let [saved, written] = ["saved", "written"].map(|name| scratch.path().join(name));
    assert_eq!(folder.save(&message, &saved).unwrap().len(), folder.write(&edited, &written).unwrap().len());
    assert!(contents(&saved) == contents(&written));

    let refusal = |path: &Path| ModelFolder::open(path).unwrap_err().kind();
    assert_eq!(refusal(scratch.path()), ErrorKind::Mismatch);
    assert_eq!(refusal(&model.join("missing")), ErrorKind::Io(std::io::ErrorKind::NotFound));
}

#[test]
fn text_stays_text() {
    let (scratch, model, edited) = scratch("two_tags");
    let copy = scratch.path().join("copy");
    assert!(ModelFolder::at(&model).unwrap().write(&edited, &copy).unwrap().is_empty());
    assert!(contents(&copy).keys().eq(contents(&model).keys()));
    assert_eq!(input::open(&copy).unwrap().read_document().unwrap().view(), edited.view());
}

#[test]
fn a_refusal_changes_nothing() {
    let (scratch, model, edited) = scratch("tiny");
    let (before, new) = (contents(scratch.path()), scratch.path().join("new"));
    let refusal = |source: &Path, message: &Document, to: &Path| {
        ModelFolder::at(source).unwrap().write(message, to).unwrap_err().kind()
    };
    let exists = ErrorKind::Io(std::io::ErrorKind::AlreadyExists);
    assert_eq!(refusal(&model, &edited, &model.join("variables")), exists);
    assert_eq!(refusal(&model, &edited, &model.join("saved_model.pb")), exists);
    assert_eq!(refusal(&model, &load("frozen.pb"), &new), ErrorKind::Mismatch);
    assert!(ModelFolder::at(scratch.path()).is_none() && ModelFolder::at(model.join("fingerprint.pb")).is_none());
    assert_eq!(refusal(&model, &edited, &new.join("deeper")), ErrorKind::Io(std::io::ErrorKind::NotFound));
    assert!(contents(scratch.path()) == before);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_are_copied_as_their_contents_unless_they_loop_or_dangle() {
    let (scratch, model, edited) = scratch("tiny");
    fs::write(scratch.path().join("outside"), "words").unwrap();
    for (target, is_sound) in [("../../outside", true), ("..", false), ("nowhere", false)] {
        let (link, copy) = (model.join("assets/link"), scratch.path().join(format!("copy-{is_sound}")));
        std::os::unix::fs::symlink(target, &link).unwrap();
        assert_eq!(ModelFolder::at(&model).unwrap().write(&edited, &copy).is_ok(), is_sound, "{target}");
        assert_eq!(copy.exists(), is_sound);
        assert_eq!(copy.join("assets/link").symlink_metadata().is_ok_and(|copied| copied.is_file()), is_sound);
        fs::remove_file(link).unwrap();
    }
}

#[test]
fn assets_are_looked_for_wherever_they_are_named() {
    let folder = ModelFolder::at(fixture("models/tiny/saved_model.pb")).unwrap();
    let model = super::parse(
        "SavedModel",
        "meta_graphs { asset_file_def { filename: 'words.txt' } asset_file_def { filename: 'new.txt' } }
         meta_graphs { collection_def { key: 'saved_model_assets' value { any_list { value {
             [type.googleapis.com/tensorflow.AssetFileDef] { filename: 'old.txt' } } } } } }",
    );
    let missing = folder.missing_assets(Model::new(model.view()).unwrap()).unwrap();
    assert_eq!(missing, ["new.txt", "old.txt"].map(|name| fixture("models/tiny/assets").join(name)));
}

#[cfg(feature = "cli")]
#[test]
fn verify_looks_at_the_files_that_go_with_a_message() {
    for lost in ["assets/words.txt", "variables/variables.data-00000-of-00001", "variables/variables.index"] {
        let (_scratch, model, _) = scratch("tiny");
        fs::write(model.join("checkpoint"), "model_checkpoint_path: 'variables/variables'").unwrap();
        let verify = |name| crate::support::tfreflect(&["verify", model.join(name).to_str().unwrap()], b"");
        let names = &["", "saved_model.pb", "checkpoint"][..if lost.starts_with("assets") { 2 } else { 3 }];
        names.iter().for_each(|name| assert!(verify(name).text().ends_with(" tensors\n"), "{name}"));
        fs::remove_file(model.join(lost)).unwrap();
        for run in names.iter().map(verify) {
            let said = String::from_utf8_lossy(&run.stdout);
            assert!(run.status == 1 && said.contains(lost.trim_end_matches(".index")), "{lost}: {said} {run:?}");
        }
    }
}

#[cfg(feature = "cli")]
#[test]
fn an_edit_of_a_text_model_keeps_its_comments() {
    let (_scratch, model, _) = scratch("two_tags");
    let file = model.join("saved_model.pbtxt");
    let before = format!("# Reviewed.\n{}", std::fs::read_to_string(&file).unwrap());
    std::fs::write(&file, &before).unwrap();
    let run = crate::support::tfreflect(
        &["edit", "-i", model.to_str().unwrap(), "--set", "saved_model_schema_version=2"],
        b"",
    );
    assert!(run.status == 0 && !run.stderr.contains("comments"), "{run:?}");
    let after = before.replace("saved_model_schema_version: 1", "saved_model_schema_version: 2");
    assert!(after != before && std::fs::read_to_string(&file).unwrap() == after);
}
