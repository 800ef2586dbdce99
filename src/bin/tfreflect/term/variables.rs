//! What to say of a model that has no checkpoint.

use tfreflect::View;
use tfreflect::tf::model::{Model, Node};

use crate::flags::counted;

/// `None` if it needs none.
pub fn unsaved_variables(model: View<'_>) -> Option<String> {
    let nodes = Model::new(model).ok()?.nodes();
    let count = nodes.filter(Node::is_variable).count() as u64;
    let variables = counted(count, "variable");
    (count > 0).then(|| format!("no checkpoint is here for the values of {variables}; see `tfreflect model resources`"))
}
