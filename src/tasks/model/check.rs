//! Checking the model at a path, with the files that go with it.

use std::path::Path;

use super::source::{ModelSource, unsaved_variables};
use crate::error::Result;
use crate::input::{Query, is_stdin};
use crate::location::Location;
use crate::tf::checkpoint::Checkpoint;
use crate::tf::fields::FieldsByName;
use crate::tf::model::{CheckOptions, Findings, Graph, Model, ModelFolder, ProblemKind};
use crate::tf::ops::OpRegistry;

impl OpRegistry {
    /// Reads an `OpList` in any format, and names the runtime by its path. Only the files, the schema and the limits of
    /// `query` count.
    ///
    /// # Errors
    ///
    /// Fails as [`Query::open`] and [`OpRegistry::new`] do, and unless the file is exactly one `OpList`.
    pub fn open(path: impl AsRef<Path>, query: &Query) -> Result<Self> {
        let path = path.as_ref();
        let plain = query.without_selection().with_options(query.detecting_options());
        let mut input = plain.open(&[path])?;
        // A short list has too few fields for detection to be sure.
        if input.message_type().is_err() && !is_stdin(path) {
            let ty = query.schema().message("tensorflow.OpList")?;
            input = plain.changing_options(|options| options.with_type(&ty)).open(&[path])?;
        }
        OpRegistry::new(path.to_string_lossy(), input.read_document()?).map_err(|error| error.in_file(path))
    }
}

impl ModelSource {
    /// Says whether `runtime` will load the wanted graphs, as [`CheckOptions`] does, with the model's own checkpoint.
    ///
    /// Of the checkpoint, only the index and the object graph are read.
    ///
    /// ```
    /// # #[cfg(feature = "releases")] {
    /// use tfreflect::input::Query;
    /// use tfreflect::tasks::ModelSource;
    /// use tfreflect::tf::ops::OpRegistry;
    ///
    /// let model = ModelSource::open("tests/fixtures/models/tiny", &Query::new())?;
    /// assert!(model.check(OpRegistry::newest()?)?.problems().is_empty());
    /// assert!(!model.check(OpRegistry::release("1.15")?)?.problems().is_empty());
    /// # }
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`ModelSource::graphs`] does. A checkpoint that does not open is a problem, and no error.
    pub fn check(&self, runtime: &OpRegistry) -> Result<Findings> {
        let graphs = self.graphs()?;
        let prefix = Checkpoint::path_for_in(self.query.files(), &self.file, &self.message.message_type());
        let checkpoint = prefix.map(|prefix| self.query.open_checkpoint(&prefix));
        let mut options = CheckOptions::new().with_runtime(runtime).with_threads(self.query.threads());
        if let Some(Ok(checkpoint)) = &checkpoint {
            options = options.with_checkpoint(checkpoint);
        }
        let mut findings = options.check_graphs(graphs.iter().copied());
        match &checkpoint {
            Some(Ok(checkpoint)) => {
                if let Err(error) = checkpoint.check_shards() {
                    let reason = format!("the checkpoint is not whole: {error}");
                    findings.add(ProblemKind::Variable, Location::default(), reason);
                }
            }
            Some(Err(error)) => {
                findings.add(
                    ProblemKind::Variable,
                    Location::default(),
                    format!("the checkpoint does not open: {error}"),
                );
            }
            None => self.note_unsaved_variables(&graphs, &mut findings),
        }
        if let Some(folder) = ModelFolder::at_in(self.query.files(), &self.path) {
            // As with variables, a lone file says nothing of its folder.
            let is_read_on_load = || {
                self.query.files().is_folder(&self.path)
                    && graphs
                        .iter()
                        .flat_map(Graph::nodes)
                        .any(|node| node.op().starts_with("InitializeTableFromTextFile"))
            };
            if let Some(text) = folder.stale_warmup(self.message.view()) {
                findings.doubt(text, Location::default);
            }
            let mut matters = None;
            for asset in folder.missing_assets(Model::new(self.message.view())?).unwrap_or_default() {
                let text = format!("the asset {} is missing", asset.display());
                if *matters.get_or_insert_with(is_read_on_load) {
                    let reason = format!("{text}, and the model fills a table from a file");
                    findings.add(ProblemKind::Dangling, Location::default(), reason);
                } else {
                    findings.doubt(text, Location::default);
                }
            }
        }
        Ok(findings)
    }

    /// A message's file is often passed around alone, but a folder should be whole.
    fn note_unsaved_variables(&self, graphs: &[Graph<'_>], findings: &mut Findings) {
        let Some(graph) = graphs.iter().find(|graph| graph.meta_graph().message_named("saver_def").is_some()) else {
            return;
        };
        let is_folder = self.query.files().is_folder(&self.path);
        // `tf.saved_model.load` restores the objects from the checkpoint, even if none is a variable.
        let has_objects = is_folder && graph.meta_graph().message_named("object_graph_def").is_some();
        let unsaved_objects = || has_objects.then(|| "no checkpoint is here for the model's objects".to_owned());
        match unsaved_variables(self.message.view()).or_else(unsaved_objects) {
            Some(reason) if is_folder => {
                findings.add(ProblemKind::Variable, graph.location().field("saver_def"), reason);
            }
            Some(text) => findings.doubt(text, Location::default),
            None => {}
        }
    }
}
