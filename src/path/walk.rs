//! Every value of a message, with locations.

use std::convert::Infallible;

use super::read::Match;
use super::trail::Hop;
use crate::location::Location;
use crate::schema::{FieldDef, MessageType, types_reaching};
use crate::view::{Raw, Value, View};

/// What a walk does after a visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Flow {
    /// Go on, into the value if it is a message.
    Continue,
    /// Go on, but leave out what is inside this value. At a map's key, leave out its value.
    Prune,
    /// End the walk, with success.
    Stop,
}

impl<'a> View<'a> {
    /// Calls `visit` with this message and then every value that is set in it, depth first.
    ///
    /// A list is visited as its elements, and a map as its values. Bytes and `Any` are not opened.
    pub fn walk(&self, mut visit: impl FnMut(&Match<'a>)) {
        let Ok(()) = self.try_walk(|found| {
            visit(found);
            Ok::<_, Infallible>(Flow::Continue)
        });
    }

    /// Like [`View::walk`], where `visit` can prune, stop and fail.
    ///
    /// # Errors
    ///
    /// The first that `visit` returns.
    ///
    /// ```
    /// use tfreflect::{Document, Error, Flow, Schema};
    ///
    /// let text = r#"node { name: "a" } library { function { node_def { name: "b" } } }"#;
    /// let graph = Document::parse_text(&Schema::tensorflow().message("GraphDef")?, text)?;
    /// let mut places = Vec::new();
    /// graph.view().try_walk(|found| {
    ///     places.push(found.location().to_string());
    ///     Ok::<_, Error>(if found.location().as_str() == "library" { Flow::Prune } else { Flow::Continue })
    /// })?;
    /// assert_eq!(places, [".", "node[0]", "node[0].name", "library"]);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn try_walk<E>(&self, mut visit: impl FnMut(&Match<'a>) -> Result<Flow, E>) -> Result<(), E> {
        Walk::new(*self, &mut |found, _| visit(found)).start(*self)
    }

    /// Like [`View::try_walk`], but visits each map key too, before its value. A key's location is
    /// `attr[key == "T"].key`.
    ///
    /// # Errors
    ///
    /// The first that `visit` returns.
    pub fn try_walk_with_keys<E>(&self, mut visit: impl FnMut(&Match<'a>) -> Result<Flow, E>) -> Result<(), E> {
        Walk { visits_keys: true, ..Walk::new(*self, &mut |found, _| visit(found)) }.start(*self)
    }

    /// Like [`View::try_walk`], with the way to each value.
    pub(crate) fn walk_with_hops<E>(&self, visit: WalkVisitor<'_, 'a, E>) -> Result<(), E> {
        Walk::new(*self, visit).start(*self)
    }

    /// Every message of type `ty` in this one, itself included. Only fields that can lead to one are looked at.
    ///
    /// ```
    /// # let schema = tfreflect::Schema::tensorflow();
    /// let text = r#"node { name: "a" } library { function { node_def { name: "b" } } }"#;
    /// let graph = tfreflect::Document::parse_text(&schema.message("GraphDef")?, text)?;
    /// let nodes = graph.view().find_all(&schema.message("NodeDef")?);
    /// assert_eq!(nodes[1].location().as_str(), "library.function[0].node_def[0]");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn find_all(&self, ty: &MessageType) -> Vec<Match<'a>> {
        let reaches = types_reaching(&self.schema().tables().messages, |def| def.full_name == ty.full_name());
        let wants = &|field: &FieldDef| field.message.is_some_and(|id| reaches[id as usize]);
        let mut found = Vec::new();
        let collect = &mut |hit: &Match<'a>, _: &[Hop<'a>]| {
            if matches!(hit.value, Value::Message(view) if view.def().full_name == ty.full_name()) {
                found.push(hit.clone());
            }
            Ok::<_, Infallible>(Flow::Continue)
        };
        let Ok(()) = Walk { wants, ..Walk::new(*self, collect) }.start(*self);
        found
    }
}

type WalkVisitor<'w, 'a, E> = &'w mut dyn FnMut(&Match<'a>, &[Hop<'a>]) -> Result<Flow, E>;

struct Walk<'w, 'a, E> {
    /// One match is reused, so that a location costs only its last step.
    here: Match<'a>,
    hops: Vec<Hop<'a>>,
    wants: &'w dyn Fn(&FieldDef) -> bool,
    visits_keys: bool,
    visit: WalkVisitor<'w, 'a, E>,
}

/// Why a walk ends early.
enum Halt<E> {
    Stopped,
    Failed(E),
}

impl<'w, 'a, E> Walk<'w, 'a, E> {
    fn new(view: View<'a>, visit: WalkVisitor<'w, 'a, E>) -> Self {
        let here = Match { value: Value::Message(view), field: None, location: Location::default() };
        Walk { here, hops: Vec::new(), wants: &|_| true, visits_keys: false, visit }
    }

    fn start(mut self, view: View<'a>) -> Result<(), E> {
        match self.visit_and_enter(Raw::Message(view)) {
            Err(Halt::Failed(error)) => Err(error),
            Ok(_) | Err(Halt::Stopped) => Ok(()),
        }
    }

    /// Says whether the visitor wanted to go on into `raw`, the value of `here`.
    fn visit_and_enter(&mut self, raw: Raw<'a>) -> Result<bool, Halt<E>> {
        match (self.visit)(&self.here, &self.hops).map_err(Halt::Failed)? {
            Flow::Stop => return Err(Halt::Stopped),
            Flow::Prune => return Ok(false),
            Flow::Continue => {}
        }
        if let Raw::Message(view) = raw {
            for (field, raw) in view.raw_fields() {
                if (self.wants)(field) {
                    self.within(&[Hop::Field(field)], |place| place.field(&field.path_name()), view, field, raw)?;
                }
            }
        }
        Ok(true)
    }

    fn within(
        &mut self,
        hops: &[Hop<'a>],
        step: impl FnOnce(Location) -> Location,
        owner: View<'a>,
        field: &'a FieldDef,
        raw: Raw<'a>,
    ) -> Result<bool, Halt<E>> {
        let outer = self.here.location.mark();
        self.here.location = step(std::mem::take(&mut self.here.location));
        self.hops.extend_from_slice(hops);
        let went_in = self.value(owner, field, raw)?;
        self.hops.truncate(self.hops.len() - hops.len());
        self.here.location.rewind(outer);
        Ok(went_in)
    }

    fn value(&mut self, owner: View<'a>, field: &'a FieldDef, raw: Raw<'a>) -> Result<bool, Halt<E>> {
        match raw {
            Raw::List(list) => {
                for (index, element) in list.raw_iter().enumerate() {
                    self.within(&[Hop::Element(index)], |place| place.index(index), owner, field, element)?;
                }
            }
            Raw::Map(map) => map.entries().try_for_each(|entry| self.entry(entry))?,
            _ => {
                self.here.value = raw.into_value(field);
                self.here.field = Some(owner.field(field));
                return self.visit_and_enter(raw);
            }
        }
        Ok(true)
    }

    fn entry(&mut self, entry: View<'a>) -> Result<(), Halt<E>> {
        let key = entry.entry_key();
        let [key_field, value_field] = &entry.def().fields[..] else { return Ok(()) };
        if self.visits_keys {
            let step = |place: Location| place.subscript(format_args!("key == {key}")).field("key");
            if !self.within(&[Hop::Entry(key), Hop::Field(key_field)], step, entry, key_field, key.raw())? {
                return Ok(());
            }
        }
        let hops = [Hop::Entry(key), Hop::Field(value_field)];
        self.within(&hops, |place| place.subscript(key), entry, value_field, entry.entry_value()).map(drop)
    }
}
