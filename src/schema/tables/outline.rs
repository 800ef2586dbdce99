//! Everything that one file declares, as a tree. It is built when first asked for, and the codecs never ask.

use bytes::Bytes;
use foldhash::HashMap;
use once_cell::sync::OnceCell;
use prost::Message as _;
use prost_types::source_code_info::Location;
use prost_types::{FileDescriptorProto, SourceCodeInfo};

use super::qualified;
use super::raw::RawDescriptor;
use crate::schema::load::encoded::{Encoded, Part, tag};

pub(in crate::schema) struct FileOutline {
    /// The file itself is first.
    pub(in crate::schema) nodes: Vec<OutlineNode>,
    by_name: HashMap<String, usize>,
    source_info: OnceCell<SourceInfo>,
    proto: OnceCell<FileDescriptorProto>,
}

pub(in crate::schema) struct OutlineNode {
    pub(in crate::schema) part: Part,
    /// For the file, its package. An enum value goes by its enum's name and its own.
    pub(in crate::schema) full_name: String,
    /// Field numbers of `descriptor.proto` and indices, in turn, from the file down.
    pub(in crate::schema) path: Vec<i32>,
    pub(in crate::schema) parent: Option<usize>,
    children: Vec<usize>,
    pub(in crate::schema) bytes: Bytes,
}

struct SourceInfo {
    locations: Vec<Location>,
    first_by_path: HashMap<Vec<i32>, usize>,
}

impl OutlineNode {
    pub(in crate::schema) fn raw(&self) -> RawDescriptor<'_> {
        RawDescriptor(&self.bytes)
    }

    /// Its options, encoded.
    pub(in crate::schema) fn options(&self) -> Bytes {
        Encoded::new(self.bytes.clone()).message(self.part.options().tag).to_bytes()
    }
}

impl FileOutline {
    /// Of a `FileDescriptorProto` that prost has accepted, which bounds its depth.
    pub(in crate::schema) fn of(file: Bytes) -> FileOutline {
        let package = RawDescriptor(&file).string(tag::FILE_PACKAGE).to_owned();
        let root = OutlineNode {
            part: Part::File,
            full_name: package,
            path: Vec::new(),
            parent: None,
            children: Vec::new(),
            bytes: file,
        };
        let mut outline = FileOutline {
            nodes: vec![root],
            by_name: HashMap::default(),
            source_info: OnceCell::new(),
            proto: OnceCell::new(),
        };
        outline.add_children(0);
        outline
    }

    fn add_children(&mut self, parent: usize) {
        let records = Encoded::new(self.nodes[parent].bytes.clone());
        for (list, part) in self.nodes[parent].part.children() {
            for (bytes, index) in records.list(list).zip(0..) {
                let at = self.nodes.len();
                let above = &mut self.nodes[parent];
                above.children.push(at);
                let path = [&above.path[..], &[list as i32, index]].concat();
                let mut full_name = above.full_name.clone();
                if part != Part::ExtensionRange {
                    full_name = qualified(&full_name, RawDescriptor(bytes).string(tag::NAME));
                    self.by_name.insert(full_name.clone(), at);
                }
                let bytes = bytes.clone();
                self.nodes.push(OutlineNode { part, full_name, path, parent: Some(parent), children: vec![], bytes });
                self.add_children(at);
            }
        }
    }

    pub(in crate::schema) fn proto(&self) -> &FileDescriptorProto {
        self.proto.get_or_init(|| FileDescriptorProto::decode(self.nodes[0].bytes.clone()).unwrap_or_default())
    }

    pub(in crate::schema) fn named(&self, full_name: &str) -> Option<usize> {
        self.by_name.get(full_name).copied()
    }

    /// What the field `list` of a node holds, in order.
    pub(in crate::schema) fn children(&self, parent: usize, list: u32) -> &[usize] {
        let node = &self.nodes[parent];
        let list_of = |child: usize| self.nodes[child].path[node.path.len()] as u32;
        let start = node.children.partition_point(|&child| list_of(child) < list);
        let end = node.children.partition_point(|&child| list_of(child) <= list);
        &node.children[start..end]
    }

    /// Empty if the descriptors were made without source information.
    pub(in crate::schema) fn locations(&self) -> &[Location] {
        &self.source_info().locations
    }

    pub(in crate::schema) fn location(&self, path: &[i32]) -> Option<&Location> {
        let info = self.source_info();
        info.first_by_path.get(path).map(|&at| &info.locations[at])
    }

    fn source_info(&self) -> &SourceInfo {
        self.source_info.get_or_init(|| {
            let fragments = self.nodes[0].raw().list(tag::FILE_SOURCE_INFO);
            let infos = fragments.filter_map(|fragment| SourceCodeInfo::decode(fragment.0).ok());
            let locations: Vec<Location> = infos.flat_map(|info| info.location).collect();
            let mut first_by_path = HashMap::default();
            for (at, location) in locations.iter().enumerate() {
                first_by_path.entry(location.path.clone()).or_insert(at);
            }
            SourceInfo { locations, first_by_path }
        })
    }
}
