//! Random steps through cursors, each held to the same edit of a `Document`. The tests, a fuzz target and the check
//! against protobuf for Python share it.

use tfreflect::{Document, Field, FieldPath, List, ListMut, Map, MapMut, Message, MessageMut, MessageType};
use tfreflect::{Result, Value, View};

/// Gives a number below its argument.
pub type Choose<'c> = &'c mut dyn FnMut(usize) -> usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Set,
    Clear,
    Take,
    Merge,
    MergeInside,
    Push,
    PushMessage,
    Insert,
    SetElement,
    Extend,
    Remove,
    TakeElement,
    Swap,
    Reverse,
    Truncate,
    Retain,
    SortByKey,
    Sort,
    MergeIntoEach,
    InsertEntry,
    ExtendMap,
    OrInsert,
    OrMessage,
    RemoveEntry,
    TakeEntry,
    ClearMap,
    RetainEntries,
    MergeIntoValues,
}

/// One level down, by a field and, in a list or a map, an index or a key.
#[derive(Clone, Copy, Debug)]
pub struct Turn<'a> {
    pub field: Field<'a>,
    pub subscript: Option<Value<'a>>,
}

#[derive(Debug)]
pub struct Step<'a> {
    /// To the message that is changed.
    pub way: Vec<Turn<'a>>,
    pub field: Field<'a>,
    pub operation: Operation,
    /// A message of that type in which `field` is set. New values come from it.
    pub donor: View<'a>,
    /// Positions in the list.
    pub first: usize,
    pub second: usize,
    /// A key of the map or of the donor's.
    pub key: Option<Value<'a>>,
    /// A number below 3 for each element or entry: its rank in a sort, and 0 if it is not retained.
    pub ranks: Vec<usize>,
}

/// Makes up to `step_count` steps, and tells `report` each, with the message before and after.
pub fn run(
    ty: &MessageType,
    step_count: usize,
    choose: Choose<'_>,
    report: &mut dyn FnMut(&Step<'_>, View<'_>, View<'_>),
) -> Result<()> {
    let mut document = Message::random(ty, choose(256) as u64)?.view().to_document()?;
    let mut message = Message::decode(ty, document.as_bytes().clone())?;
    for _ in 0..step_count {
        let before = document.clone();
        let (way, owner) = choose_way(before.view(), choose);
        let donor = Message::random(&owner.message_type(), choose(256) as u64)?;
        let Some(step) = choose_step(way, owner, donor.view(), choose)? else { continue };
        let snapshot = (choose(8) == 0).then(|| message.clone());

        if choose(2) == 0 {
            follow(message.as_cursor(), &step.way, &step, owner)?;
        } else {
            step.apply(message.message_mut(path_of(&step.way))?, owner)?;
        }
        step.apply_to_document(&mut document, owner)?;

        assert_eq!(message.encode(), document.encode(), "{step:?}");
        assert_eq!(message.encoded_len(), message.encode().len(), "{step:?}");
        if let Some(snapshot) = snapshot {
            assert_eq!(snapshot.view(), before.view(), "a clone changed: {step:?}");
        }
        report(&step, before.view(), document.view());
        // Each of these leaves the parts in another state: indexed, closed or opened.
        match choose(24) {
            0..8 => assert_eq!(message.view(), document.view(), "{step:?}"),
            8 => message.compact()?,
            9 => assert_eq!(Message::from_dynamic(ty, message.as_dynamic())?.view(), document.view(), "{step:?}"),
            _ => {}
        }
    }
    Ok(())
}

fn choose_way<'a>(root: View<'a>, choose: Choose<'_>) -> (Vec<Turn<'a>>, View<'a>) {
    let mut way = Vec::new();
    let mut here = root;
    for _ in 0..choose(4) {
        let mut children = Vec::new();
        for (field, value) in here.fields() {
            let parts: Vec<(Option<Value>, Value)> = match value {
                Value::List(list) => (0..).map(|index| Some(Value::U32(index))).zip(list).collect(),
                Value::Map(map) => map.iter().map(|(key, value)| (Some(key), value)).collect(),
                single => vec![(None, single)],
            };
            for (subscript, part) in parts {
                if let Value::Message(child) = part {
                    children.push((Turn { field, subscript }, child));
                }
            }
        }
        if children.is_empty() {
            break;
        }
        let (turn, child) = children[choose(children.len())];
        way.push(turn);
        here = child;
    }
    (way, here)
}

fn choose_step<'a>(
    way: Vec<Turn<'a>>,
    owner: View<'a>,
    donor: View<'a>,
    choose: Choose<'_>,
) -> Result<Option<Step<'a>>> {
    use Operation::*;
    let given: Vec<_> = donor.fields().collect();
    if given.is_empty() {
        return Ok(None);
    }
    let (field, new) = given[choose(given.len())];
    let mut operations = vec![Set, Clear, Take, Merge];
    let mut key = None;
    let mut length = 0;
    match (owner.get(field)?, new) {
        (Value::List(old), Value::List(new)) => {
            length = old.len();
            operations.extend([Push, Insert, Extend, Reverse, Truncate, Retain, SortByKey]);
            if length > 0 {
                operations.extend([SetElement, Remove, TakeElement, Swap]);
            }
            match new.get(0) {
                Some(Value::Message(_)) => operations.extend([PushMessage, MergeIntoEach]),
                Some(Value::String(_) | Value::I32(_) | Value::I64(_)) => operations.push(Sort),
                _ => {}
            }
        }
        (Value::Map(old), Value::Map(new)) => {
            length = old.len();
            key = old.iter().chain(new).nth(choose(old.len() + new.len())).map(|entry| entry.0);
            operations.extend([InsertEntry, ExtendMap, OrInsert, RemoveEntry, TakeEntry, ClearMap, RetainEntries]);
            if matches!(new.iter().next(), Some((_, Value::Message(_)))) {
                operations.extend([OrMessage, MergeIntoValues]);
            }
        }
        (_, Value::Message(_)) => operations.push(MergeInside),
        _ => {}
    }
    let operation = operations[choose(operations.len())];
    let first = choose(if matches!(operation, Insert | Truncate) { length + 1 } else { length.max(1) });
    let second = choose(length.max(1));
    let ranks = (0..length).map(|_| choose(3)).collect();
    Ok(Some(Step { way, field, operation, donor, first, second, key, ranks }))
}

/// Goes down a cursor at a time.
fn follow(mut cursor: MessageMut<'_>, way: &[Turn<'_>], step: &Step<'_>, owner: View<'_>) -> Result<()> {
    let Some((&Turn { field, subscript }, rest)) = way.split_first() else { return step.apply(cursor, owner) };
    match subscript {
        None => follow(cursor.message_mut(field)?, rest, step, owner),
        Some(key) if field.is_map() => follow(cursor.map_mut(field)?.entry(key)?.or_message()?, rest, step, owner),
        Some(index) => follow(cursor.list_mut(field)?.message_mut(index.to()?)?, rest, step, owner),
    }
}

fn path_of(way: &[Turn<'_>]) -> FieldPath {
    way.iter().fold(FieldPath::root(), |path, turn| {
        let field = turn.field;
        let name = if field.is_extension() { field.text_format_name().trim_matches(['[', ']']) } else { field.name() };
        match turn.subscript {
            Some(subscript) => path.field(name).key(subscript),
            None => path.field(name),
        }
    })
}

/// Merging, by the parser's rule and with no `Message`.
fn merged(first: View<'_>, second: View<'_>) -> Result<Document> {
    Document::parse(&first.message_type(), [first.encode(), second.encode()].concat())
}

impl<'a> Step<'a> {
    /// The donor's value, or the first one in its list or map.
    fn new_value(&self) -> Result<Value<'a>> {
        Ok(match self.donor.get(self.field)? {
            Value::List(list) => list.get(0).expect("the field is set"),
            Value::Map(map) => map.iter().next().expect("the field is set").1,
            single => single,
        })
    }

    /// `owner` is what `cursor` holds, for checking what is taken.
    fn apply(&self, mut cursor: MessageMut<'_>, owner: View<'_>) -> Result<()> {
        let field = self.field;
        match self.operation {
            Operation::Set => drop(cursor.set(field, self.donor.get::<Value>(field)?)?),
            Operation::Take if matches!(owner.get(field)?, Value::Message(_)) => {
                assert_eq!(cursor.take::<Message>(field)?.view(), owner.get(field)?);
            }
            Operation::Clear | Operation::Take => drop(cursor.clear(field)?),
            Operation::Merge => cursor.merge(self.donor)?,
            Operation::MergeInside => cursor.message_mut(field)?.merge(self.new_value()?.to()?)?,
            _ if field.is_map() => self.apply_to_map(cursor.map_mut(field)?, owner.get(field)?)?,
            _ => self.apply_to_list(cursor.list_mut(field)?, owner.get(field)?)?,
        }
        Ok(())
    }

    fn apply_to_list(&self, mut list: ListMut<'_>, old: List<'_>) -> Result<()> {
        let new = self.new_value()?;
        let mut ranks = self.ranks.iter();
        match self.operation {
            Operation::Push => list.push(new)?,
            Operation::PushMessage => list.push_message()?.merge(new.to()?)?,
            Operation::Insert => list.insert(self.first, new)?,
            Operation::SetElement => list.set(self.first, new)?,
            Operation::Extend => list.extend(self.donor.get::<List>(self.field)?)?,
            Operation::TakeElement if matches!(new, Value::Message(_)) => {
                assert_eq!(Some(Value::Message(list.take::<Message>(self.first)?.view())), old.get(self.first));
            }
            Operation::Remove | Operation::TakeElement => list.remove(self.first)?,
            Operation::Swap => list.swap(self.first, self.second)?,
            Operation::Reverse => list.reverse(),
            Operation::Truncate => list.truncate(self.first),
            Operation::Retain => list.retain(|_| Ok(ranks.next() != Some(&0)))?,
            Operation::SortByKey => list.sort_by_key(|_| Ok(ranks.next()))?,
            Operation::Sort => list.sort(),
            Operation::MergeIntoEach => list.for_each_mut(|mut element| element.merge(new.to()?))?,
            other => panic!("{other:?} is not for a list"),
        }
        Ok(())
    }

    fn apply_to_map(&self, mut map: MapMut<'_>, old: Map<'_>) -> Result<()> {
        let new = self.new_value()?;
        let key = self.key.expect("a step on a map has a key");
        let mut ranks = self.ranks.iter();
        match self.operation {
            Operation::InsertEntry => assert_eq!(map.insert(key, new)?, old.get(key).is_none()),
            Operation::ExtendMap => map.extend(self.donor.get::<Map>(self.field)?)?,
            Operation::OrInsert => assert_eq!(map.entry(key)?.or_insert(new)?, old.get(key).is_none()),
            Operation::OrMessage => map.entry(key)?.or_message()?.merge(new.to()?)?,
            Operation::TakeEntry if matches!(new, Value::Message(_)) => {
                let taken = map.take::<Message>(key)?;
                assert_eq!(taken.as_ref().map(|taken| Value::Message(taken.view())), old.get(key));
            }
            Operation::RemoveEntry | Operation::TakeEntry => assert_eq!(map.remove(key)?, old.get(key).is_some()),
            Operation::ClearMap => map.clear(),
            Operation::RetainEntries => map.retain(|_, _| Ok(ranks.next() != Some(&0)))?,
            Operation::MergeIntoValues => map.for_each_mut(|_, mut value| value.merge(new.to()?))?,
            other => panic!("{other:?} is not for a map"),
        }
        Ok(())
    }

    fn apply_to_document(&self, document: &mut Document, owner: View<'_>) -> Result<()> {
        let path = path_of(&[&self.way[..], &[Turn { field: self.field, subscript: None }]].concat());
        let new = self.new_value()?;
        let whole: Value = self.donor.get(self.field)?;
        let at_key = path.key(self.key.unwrap_or(Value::Bool(false)));
        let merge_new = |old: View<'_>| merged(old, new.to()?);
        let elements: Vec<Value> = owner.vec(self.field)?;
        let ranked = elements.iter().zip(&self.ranks);
        match self.operation {
            Operation::Set => document.set(&path, whole)?,
            Operation::Clear | Operation::Take | Operation::ClearMap => document.clear(&path)?,
            Operation::Merge if self.way.is_empty() => {
                *document = merged(owner, self.donor)?;
                1
            }
            Operation::Merge => document.set(path_of(&self.way), merged(owner, self.donor))?,
            Operation::MergeInside => document.set(&path, merge_new(owner.get(self.field)?))?,
            Operation::Push | Operation::PushMessage => document.push(&path, new)?,
            Operation::Insert => document.set(format!("{path}[{0}:{0}]", self.first), [new])?,
            Operation::SetElement => document.set(path.index(self.first), new)?,
            Operation::Extend | Operation::ExtendMap => document.push(&path, whole)?,
            Operation::Remove | Operation::TakeElement => document.clear(path.index(self.first))?,
            Operation::Swap => {
                document.set(path.index(self.first), elements[self.second])?;
                document.set(path.index(self.second), elements[self.first])?
            }
            Operation::Reverse => document.set(&path, elements.iter().rev())?,
            Operation::Truncate => document.clear(format!("{path}[{}:]", self.first))?,
            Operation::Retain | Operation::RetainEntries => {
                let kept = ranked.filter(|pair| *pair.1 != 0).map(|pair| *pair.0);
                document.set(&path, kept.collect::<Vec<_>>())?
            }
            Operation::SortByKey => {
                let mut ranked: Vec<_> = ranked.collect();
                ranked.sort_by_key(|pair| pair.1);
                document.set(&path, ranked.iter().map(|pair| pair.0))?
            }
            Operation::Sort => {
                let mut sorted = elements.clone();
                sorted.sort_by_key(|element| (element.to::<i64>().ok(), element.to::<&[u8]>().ok()));
                document.set(&path, sorted)?
            }
            Operation::MergeIntoEach => document.modify_view(path.each(), merge_new)?,
            Operation::OrInsert if document.has(&at_key)? => 0,
            Operation::OrMessage if document.has(&at_key)? => document.modify_view(&at_key, merge_new)?,
            Operation::InsertEntry | Operation::OrInsert | Operation::OrMessage => document.set(&at_key, new)?,
            Operation::RemoveEntry | Operation::TakeEntry => document.clear(&at_key)?,
            Operation::MergeIntoValues => document.modify_view(path.each().field("value"), merge_new)?,
        };
        Ok(())
    }
}
