//! Handles into a message that outlive any borrow, for languages whose objects are shared, such as Python.
//!
//! In Rust, [cursors](crate::MessageMut) do the same at less cost.
//!
//! ```
//! use tfreflect::live::LiveMessage;
//! use tfreflect::{Message, Schema};
//!
//! let ty = Schema::tensorflow().message("GraphDef")?;
//! let graph = LiveMessage::new(Message::parse_text(&ty, "node { name: 'a' } node { name: 'b' }")?);
//! let [a, b] = [0, 1].map(|index| graph.element(ty.field("node")?, index));
//! graph.clear("node[name == 'a']")?;
//! b?.set("op", "NoOp")?;
//! assert!(a?.set("op", "NoOp").is_err());
//! assert_eq!(graph.read(|graph| graph.to_string())?, "node {\n  name: \"b\"\n  op: \"NoOp\"\n}\n");
//! # Ok::<(), tfreflect::Error>(())
//! ```

mod data;
mod edits;
mod history;
mod shifts;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use data::Data;
use history::{Moment, Position, Turn, Turns};

use crate::edit::{Destination, Extent};
use crate::error::{Error, Result};
use crate::message::Message;
use crate::path::{Hop, Hops, Mode, OwnedKey, Selector};
use crate::schema::{Field, FieldDef, MessageType};
use crate::view::{Key, Raw, Value, View};

/// A handle to a [`Message`], or to a message inside one. All handles see each other's edits, on any thread.
///
/// - A handle to an element follows it as others are inserted, removed or reordered.
/// - Once its message, or what holds that, is removed or replaced, every call fails with `ErrorKind::NotFound`.
/// - A handle to a field or a key that is not set reads as empty, and the first edit that succeeds creates it.
///
/// Each call takes one lock for the whole message and walks down from its top if there has been an edit. Calling a
/// handle from inside a closure that was given to another of the same message would wait for ever.
pub struct LiveMessage {
    shared: Arc<Mutex<Shared>>,
    ty: MessageType,
    position: Mutex<Position>,
    /// Its slots in the index, and the number of edits before. Until the next, they spare the way down.
    bookmark: Option<(Range<usize>, u64)>,
}

/// Tells whether a list or a map is still the one that it was, from [`LiveMessage::watch`].
pub struct Watch(Mutex<Position>);

impl Watch {
    /// Checks that it is still the same list or map, with no lock on the message.
    ///
    /// # Errors
    ///
    /// `ErrorKind::NotFound` once the field has been cleared or set as a whole, or its message has gone.
    #[inline]
    pub fn check(&self) -> Result<()> {
        lock(&self.0).turns().map(drop)
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Watch")
    }
}

struct Shared {
    message: Message,
    now: Arc<Moment>,
    edits: u64,
}

/// Where a handle is now.
struct Found<'a> {
    view: View<'a>,
    /// Whether every message on the way is set.
    exists: bool,
}

impl LiveMessage {
    /// The handle to all of `message`.
    pub fn new(message: Message) -> Self {
        let now = Arc::<Moment>::default();
        let position = Mutex::new(Position::new(Turns::new(), now.clone()));
        let ty = message.message_type();
        LiveMessage { shared: Arc::new(Mutex::new(Shared { message, now, edits: 0 })), ty, position, bookmark: None }
    }

    /// The type of the message that it leads to.
    pub fn message_type(&self) -> &MessageType {
        &self.ty
    }

    /// What `read` makes of the message.
    ///
    /// # Errors
    ///
    /// If the handle's element has gone.
    #[inline]
    pub fn read<T>(&self, read: impl FnOnce(View<'_>) -> T) -> Result<T> {
        let shared = lock(&self.shared);
        self.view_in(&shared).map(read)
    }

    #[inline]
    fn view_in<'a>(&'a self, shared: &'a Shared) -> Result<View<'a>> {
        let root = shared.message.view();
        match &self.bookmark {
            Some((slots, edits)) if *edits == shared.edits => Ok(root.part_at(self.ty.def(), slots.clone())),
            _ => Ok(find(root, lock(&self.position).turns()?)?.view),
        }
    }

    /// A handle to the message in a singular field.
    ///
    /// # Errors
    ///
    /// If the handle's element has gone, or `field` is no such field of this type.
    pub fn message(&self, field: Field<'_>) -> Result<LiveMessage> {
        self.check(field, !field.def.is_repeated(), "one message")?;
        self.child(field, &[Turn::Field(field.def.index)])
    }

    /// Watches a list or a map, for a caller that hands it out as an object.
    ///
    /// # Errors
    ///
    /// As [`LiveMessage::message`].
    pub fn watch(&self, field: Field<'_>) -> Result<Watch> {
        self.check(field, field.def.is_repeated(), "a list or a map")?;
        let shared = lock(&self.shared);
        let turns = lock(&self.position).turns()?.iter().cloned().chain([Turn::Field(field.def.index)]).collect();
        Ok(Watch(Mutex::new(Position::new(turns, shared.now.clone()))))
    }

    /// A handle to the one message at `path`, which need not be set. `None` if that is in bytes, or no message.
    ///
    /// # Errors
    ///
    /// If the handle's element has gone, or as [`View::get`] fails.
    pub fn message_at(&self, path: impl Selector) -> Result<Option<LiveMessage>> {
        let is_set = self.read(|view| view.get::<Value<'_>>(&path).and_then(|_| view.has(&path)))??;
        let unset = Mode::Create { must_match: true, switches_case: true, value_kind: None };
        let mut found = None;
        self.visit(&path, if is_set { Mode::Present } else { unset }, false, |_, live| {
            found = live;
            Ok(())
        })?;
        Ok(found)
    }

    /// A handle to an element of a list of messages.
    ///
    /// # Errors
    ///
    /// As [`LiveMessage::message`], and if the list is too short.
    pub fn element(&self, list: Field<'_>, index: usize) -> Result<LiveMessage> {
        self.check(list, list.is_list(), "a list")?;
        self.child(list, &[Turn::Field(list.def.index), Turn::Element(index)])
    }

    /// A handle to the message under `key` in a map.
    ///
    /// # Errors
    ///
    /// As [`LiveMessage::message`], and if the map has no keys of that type.
    pub fn entry(&self, map: Field<'_>, key: Value<'_>) -> Result<LiveMessage> {
        self.check(map, map.is_map(), "a map")?;
        let [to_key, to_value] = Destination::new(map, Extent::One, 0).entry_parts()?;
        let key = OwnedKey::new(Key::new(to_key.field.kind(), to_key.admit(key)?));
        let turns = [Turn::Field(map.def.index), Turn::Entry(key), Turn::Field(to_value.field.def.index)];
        self.child(to_value.field, &turns)
    }

    /// Gives `each` every value at `path`, as [`View::vec`] does. A message comes with a handle, unless it is in bytes.
    ///
    /// # Errors
    ///
    /// If the handle's element has gone, as [`View::vec`] fails, and if `each` does.
    pub fn select(
        &self,
        path: impl Selector,
        each: impl FnMut(Value<'_>, Option<LiveMessage>) -> Result<()>,
    ) -> Result<()> {
        self.visit(&path, Mode::Present, true, each)
    }

    fn visit(
        &self,
        path: &impl Selector,
        mode: Mode,
        opens_lists: bool,
        mut each: impl FnMut(Value<'_>, Option<LiveMessage>) -> Result<()>,
    ) -> Result<()> {
        let shared = lock(&self.shared);
        let own = lock(&self.position).turns()?.clone();
        let view = find(shared.message.view(), &own)?.view;
        path.resolve(view)?.visit(view, mode, &mut |target| {
            let mut give = |value: Value<'_>, last: Option<Turn>| {
                let Value::Message(message) = value else { return each(value, None) };
                let turns: Option<Turns> = target.trail.hops().iter().map(Turn::of).collect();
                let turns = turns.map(|turns| own.iter().cloned().chain(turns).chain(last).collect());
                each(value, turns.map(|turns| self.handle(&shared, message, turns)))
            };
            match target.value() {
                Value::List(list) if opens_lists => {
                    list.iter().enumerate().try_for_each(|(at, value)| give(value, Some(Turn::Element(at))))?
                }
                Value::Map(map) if opens_lists => {
                    let key = |entry: View<'_>| Some(Turn::Entry(OwnedKey::new(entry.entry_key())));
                    map.entries().try_for_each(|entry| give(Value::Message(entry), key(entry)))?;
                }
                value => give(value, None)?,
            }
            Ok(true)
        })
    }

    fn check(&self, field: Field<'_>, has_shape: bool, shape: &str) -> Result<()> {
        if !std::ptr::eq(field.owner(), self.ty.def()) {
            return Err(Error::mismatch(format!("{field} is no field of this {}", self.ty)));
        }
        if !has_shape {
            return Err(Error::mismatch(format!("{field} holds {}, not {shape}", field.type_name())));
        }
        Ok(())
    }

    /// `holder` is the field that has the child's type.
    fn child(&self, holder: Field<'_>, below: &[Turn]) -> Result<LiveMessage> {
        if holder.def.message.is_none() {
            return Err(Error::mismatch(format!("{holder} holds no messages")));
        }
        let shared = lock(&self.shared);
        let view = match (find(self.view_in(&shared)?, below), below) {
            (Err(_), [_, Turn::Element(index)]) => {
                return Err(Error::not_found(format!("there is no element {index} in {holder}")));
            }
            (found, _) => found?.view,
        };
        let mut position = lock(&self.position);
        let own = position.turns()?;
        let mut turns = Turns::with_capacity(own.len() + below.len());
        turns.extend(own.iter().chain(below).cloned());
        Ok(self.handle(&shared, view, turns))
    }

    fn handle(&self, shared: &Shared, view: View<'_>, turns: Turns) -> LiveMessage {
        LiveMessage {
            shared: self.shared.clone(),
            ty: self.ty.schema().message_type(view.def().id),
            position: Mutex::new(Position::new(turns, shared.now.clone())),
            bookmark: shared.message.view().slots_of_part(view).map(|slots| (slots, shared.edits)),
        }
    }
}

/// Every edit is whole or not at all, so a caller's panic leaves nothing half done.
#[inline]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
fn find<'a>(root: View<'a>, turns: &[Turn]) -> Result<Found<'a>> {
    let mut raw = Raw::Message(root);
    let mut exists = true;
    for turn in turns {
        let (set, default) = match (turn, raw) {
            (&Turn::Field(index), Raw::Message(view)) => {
                let field = &view.def().fields[index as usize];
                view.raw(field).map_or_else(|| (None, Some(view.default_of(field))), |set| (Some(set), None))
            }
            (&Turn::Element(index), Raw::List(list)) => (list.raw_at(index), None),
            (Turn::Entry(key), Raw::Map(map)) => {
                (map.entry(key.get()).map(Raw::Message), Some(Raw::Message(root.empty(map.entry_def()))))
            }
            _ => (None, None),
        };
        exists &= set.is_some();
        raw = set.or(default).ok_or_else(history::gone)?;
    }
    Ok(Found { view: raw.message().ok_or_else(history::gone)?, exists })
}

fn hops<'t>(ty: &'t MessageType, turns: &'t [Turn]) -> Hops<'t> {
    let mut fields: &[FieldDef] = &ty.def().fields;
    let hop = |turn: &'t Turn| match turn {
        &Turn::Field(index) => {
            let field = &fields[index as usize];
            fields = field.message.map_or(&[], |id| &ty.schema().def(id).fields);
            Hop::Field(field)
        }
        &Turn::Element(index) => Hop::Element(index),
        Turn::Entry(key) => Hop::Entry(key.get()),
    };
    turns.iter().map(hop).collect()
}

impl fmt::Debug for LiveMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LiveMessage({})", self.ty)
    }
}
